//! Random streams. Seeded games depend on every bit of this file, so its results never change.

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// The source of all the randomness in one game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GameKey(u64);

impl GameKey {
    pub fn new(seed: u64, id: u64) -> Self {
        Self(mix(mix(seed.wrapping_add(GOLDEN)).wrapping_add(id.wrapping_mul(GOLDEN))))
    }

    /// The stream that gives one draw to each ply.
    pub fn stream(self) -> Stream {
        Stream::from_bits(self.0)
    }

    /// An unrelated key, for drawing again.
    pub fn next(self) -> Self {
        Self(mix(self.0 ^ GOLDEN))
    }

    /// Any further randomness that an agent needs at this ply.
    pub fn substream(self, ply: usize) -> Substream {
        Substream(mix(self.0 ^ mix((ply as u64 + 1).wrapping_mul(GOLDEN))))
    }
}

/// Chris Doty-Humphrey's SFC16, chosen because 16-bit words pack twice as many games into a
/// register as the usual generators. `lanes::random` is its vector twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stream(pub [u16; 4]);

impl Stream {
    pub fn from_bits(bits: u64) -> Self {
        Self([0, 16, 32, 48].map(|shift| (bits >> shift) as u16))
    }

    #[inline]
    pub fn draw(&mut self) -> Draw {
        let [a, b, c, counter] = self.0;
        let out = a.wrapping_add(b).wrapping_add(counter);
        let next_c = c.rotate_left(6).wrapping_add(out);
        self.0 = [b ^ (b >> 5), c.wrapping_add(c << 3), next_c, counter.wrapping_add(1)];
        Draw(out)
    }
}

/// Sixteen random bits: enough to choose among eight moves evenly, to 1 part in 8,192.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Draw(pub u16);

impl Draw {
    #[inline]
    pub fn below(self, count: usize) -> usize {
        (usize::from(self.0) * count) >> 16
    }
}

/// SplitMix64.
#[derive(Clone, Debug, Default)]
pub(crate) struct Substream(u64);

impl Substream {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        mix(self.0)
    }

    /// Uniform in `[0, 1)`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// An index, with chances in proportion to `weights`. One of them must be positive.
    pub fn weighted(&mut self, weights: &[f32]) -> usize {
        let mut rest = self.unit() * weights.iter().map(|&weight| f64::from(weight)).sum::<f64>();
        let reached = weights.iter().position(|&weight| {
            rest -= f64::from(weight);
            rest < 0.0
        });
        reached.or_else(|| weights.iter().rposition(|&weight| weight > 0.0)).unwrap_or(0)
    }

    /// The logarithm of a Gamma(`shape`) variate, which itself underflows for a small shape.
    /// The method is Marsaglia and Tsang's.
    pub fn log_gamma(&mut self, shape: f64) -> f64 {
        let scale = shape + 2.0 / 3.0;
        loop {
            let radius = (-2.0 * self.log_unit()).sqrt();
            let normal = radius * libm::cos(std::f64::consts::TAU * self.unit());
            let root = 1.0 + normal / (9.0 * scale).sqrt();
            let cube = root * root * root;
            let limit = 0.5 * normal * normal + scale * (1.0 - cube + libm::log(cube));
            if root > 0.0 && self.log_unit() < limit {
                return libm::log(scale * cube) + self.log_unit() / shape;
            }
        }
    }

    /// A standard Gumbel variate.
    pub fn gumbel(&mut self) -> f64 {
        -libm::log(f64::MIN_POSITIVE - self.log_unit())
    }

    fn log_unit(&mut self) -> f64 {
        libm::log(1.0 - self.unit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substream_is_splitmix64() {
        let mut stream = Substream(1_234_567);
        assert_eq!([stream.bits(), stream.bits()], [6457827717110365317, 3203168211198807973]);
    }

    #[test]
    fn gamma_variates_have_their_mean_and_variance() {
        let mut stream = Substream(1);
        for shape in [0.3, 1.0, 7.5] {
            let draws: Vec<f64> = (0..100_000).map(|_| stream.log_gamma(shape).exp()).collect();
            let mean = draws.iter().sum::<f64>() / 1e5;
            let variance = draws.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 1e5;
            assert!((mean / shape - 1.0).abs() < 0.02 && (variance / shape - 1.0).abs() < 0.05);
        }
    }

    #[test]
    fn every_move_gets_its_share_of_the_draws() {
        for count in 1..=8 {
            let mut hits = vec![0.0; count];
            (0..=u16::MAX).for_each(|bits| hits[Draw(bits).below(count)] += 1.0);
            let fair = 65536.0 / count as f64;
            assert!(hits.iter().all(|hit| (hit / fair - 1.0).abs() < 1.0 / 8192.0));
        }
    }
}
