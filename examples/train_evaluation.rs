//! Reproduces the weights of the evaluation `abapa-1`:
//!
//! ```text
//! cargo run --release --features training --example train_evaluation -- weights.bin
//! cmp weights.bin src/network/abapa-1.bin
//! ```

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name the file to write the weights to")?;
    std::fs::write(&path, [])?;
    let mut written = Ok(());
    awale::train_evaluation(&mut awale::Runner::new(None)?, |generation, error, weights| {
        println!("generation {generation}: mean squared error {error:.3}");
        written = std::fs::write(&path, weights);
    })?;
    Ok(written?)
}
