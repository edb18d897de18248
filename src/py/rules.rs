//! `Rules`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple, PyType};

use super::args::{integer, items, text};
use super::errors::wrong_type;
use crate::rules::{OPTIONS, OptionSpec, Value, presets};
use crate::{Error, Options, Rules};

const MOST_VALUES: usize = 10_000;

/// An immutable rule set: a preset, or the text of any rules, with some options changed.
///
/// `Rules("awale_es", chain="any") == Rules("awale_es chain=any")`. Every option is an attribute;
/// the command `awale rules` lists them.
#[pyclass(name = "Rules", module = "awale", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub(super) struct PyRules(pub Rules);

/// A `rules=` argument: a `Rules` or its text.
pub(super) struct RulesArg(pub Rules);

impl FromPyObject<'_, '_> for RulesArg {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match value.cast::<PyRules>() {
            Ok(rules) => Ok(Self(rules.get().0)),
            Err(_) => Ok(Self(Rules::new(read_options(&value)?)?)),
        }
    }
}

fn read_options(spec: &Bound<'_, PyAny>) -> PyResult<Options> {
    match (spec.cast::<PyRules>(), text(spec)) {
        (Ok(rules), _) => Ok(*rules.get().0),
        (_, Some(text)) => Ok(Options::parse(&text)?),
        _ => Err(wrong_type("rules", "a Rules or its text", spec)),
    }
}

fn read_value(option: &OptionSpec, value: &Bound<'_, PyAny>) -> PyResult<Value> {
    let name = option.name;
    if value.is_none() {
        Ok(Value::None)
    } else if let Ok(flag) = value.extract() {
        Ok(Value::Flag(flag))
    } else if let Some(text) = text(value) {
        Ok((option.parse)(&text))
    } else if value.try_iter().is_ok() {
        let members = items(name, &(option.accepts)(), value, MOST_VALUES)?;
        let numbers = members.iter().map(|member| integer(name, member, Error::Rules));
        Ok(Value::Set(numbers.collect::<PyResult<_>>()?))
    } else if value.hasattr("__index__")? {
        Ok(Value::Number(integer(name, value, Error::Rules)?))
    } else {
        Err(wrong_type(name, &(option.accepts)(), value))
    }
}

fn write_value(py: Python<'_>, value: Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::None => Ok(py.None()),
        Value::Flag(flag) => flag.into_py_any(py),
        Value::Number(number) => number.into_py_any(py),
        Value::Word(word) => word.into_py_any(py),
        Value::Set(set) => PyTuple::new(py, set)?.into_py_any(py),
        Value::Condition(condition) => condition.text().into_py_any(py),
    }
}

fn keywords<'py>(
    given: Option<&Bound<'py, PyDict>>,
) -> impl Iterator<Item = PyResult<(&'static OptionSpec, Bound<'py, PyAny>)>> {
    let pairs = given.into_iter().flatten();
    pairs.map(|(name, value)| Ok((OptionSpec::named(&text(&name).unwrap_or_default())?, value)))
}

fn with_changes(mut options: Options, changes: Option<&Bound<'_, PyDict>>) -> PyResult<PyRules> {
    for change in keywords(changes) {
        let (option, value) = change?;
        option.set(&mut options, &read_value(option, &value)?)?;
    }
    Ok(PyRules(Rules::new(options)?))
}

fn labelled<'py, L: IntoPyObject<'py>>(
    py: Python<'py>,
    family: impl IntoIterator<Item = (L, Rules)>,
) -> PyResult<Bound<'py, PyDict>> {
    family.into_iter().map(|(label, rules)| (label, PyRules(rules))).into_py_dict(py)
}

#[pymethods]
impl PyRules {
    #[new]
    #[pyo3(signature = (spec=None, **options), text_signature = "(spec='abapa', **options)")]
    fn new(spec: Option<&Bound<'_, PyAny>>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        with_changes(spec.map(read_options).transpose()?.unwrap_or_default(), options)
    }

    /// Every preset, by name.
    #[staticmethod]
    fn presets(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        labelled(py, Rules::presets())
    }

    /// The seeds in a game, on the board or captured.
    #[getter]
    fn total_seeds(&self) -> u8 {
        self.0.total_seeds()
    }

    /// These rules with some options changed.
    #[pyo3(signature = (**options))]
    fn replace(&self, options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        with_changes(*self.0, options)
    }

    /// Every option with its value. `Rules(**rules.to_dict()) == rules`.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let pairs = OPTIONS.iter().map(|option| Ok((option.name, self._option(py, option.name)?)));
        pairs.collect::<PyResult<Vec<_>>>()?.into_py_dict(py)
    }

    /// The options that differ, as `{option: (ours, theirs)}`.
    fn diff<'py>(&self, py: Python<'py>, other: RulesArg) -> PyResult<Bound<'py, PyDict>> {
        let differences = PyDict::new(py);
        for option in self.0.differences(&other.0) {
            let value = |rules: &Rules| write_value(py, (option.get)(rules));
            differences.set_item(option.name, (value(&self.0)?, value(&other.0)?))?;
        }
        Ok(differences)
    }

    /// The whole rules in plain English, enough to play from; with `other`, only how they differ.
    #[pyo3(signature = (other=None))]
    fn describe(&self, other: Option<RulesArg>) -> String {
        other.map_or_else(|| self.0.describe(), |other| self.0.describe_differences(&other.0))
    }

    /// The full grid over lists of values, as `{label: Rules}`.
    ///
    /// `rules.vary(seeds_per_pit=[3, 4], must_feed=[True, False])` gives four rule sets, the first
    /// labelled `"seeds_per_pit=3 must_feed=true"`.
    ///
    /// `skip_invalid` leaves out the combinations that are no valid rules.
    #[pyo3(signature = (*, skip_invalid=false, **options))]
    fn vary<'py>(
        &self,
        py: Python<'py>,
        skip_invalid: bool,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let axes = keywords(options).map(|axis| {
            let (option, values) = axis?;
            let values = items(option.name, "a list of values", &values, MOST_VALUES)?;
            let values = values.iter().map(|value| read_value(option, value));
            Ok((option, values.collect::<PyResult<_>>()?))
        });
        labelled(py, self.0.grid(&axes.collect::<PyResult<Vec<_>>>()?, skip_invalid)?)
    }

    /// These rules, then each option that differs in `other` changed alone, as `{label: Rules}`.
    ///
    /// A change that is invalid alone, such as `repetitions=none`, takes along one that makes it
    /// valid, and its label names both.
    fn steps_to<'py>(&self, py: Python<'py>, other: RulesArg) -> PyResult<Bound<'py, PyDict>> {
        labelled(py, self.0.steps_to(&other.0)?)
    }

    fn _option(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        write_value(py, (OptionSpec::named(name)?.get)(&self.0))
    }

    /// An option's value as the text of the rules has it.
    fn _option_text(&self, name: &str) -> PyResult<String> {
        Ok((OptionSpec::named(name)?.get)(&self.0).to_string())
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Rules('{}')", self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_string(),))
    }
}

/// Each option's name, the values it accepts and its meaning.
#[pyfunction]
pub fn describe_options() -> Vec<(&'static str, String, &'static str)> {
    OPTIONS.iter().map(|option| (option.name, (option.accepts)(), option.meaning.trim())).collect()
}

/// Each preset's name and description.
#[pyfunction]
pub fn describe_presets() -> Vec<(&'static str, &'static str)> {
    presets().map(|preset| (preset.name, preset.about)).collect()
}

/// Makes each option an attribute of `Rules`.
pub(super) fn add_option_attributes(py: Python<'_>) -> PyResult<()> {
    let property = py.import("builtins")?.getattr("property")?;
    let method_caller = py.import("operator")?.getattr("methodcaller")?;
    OPTIONS.iter().try_for_each(|OptionSpec { name, meaning, .. }| {
        let getter = method_caller.call1(("_option", name))?;
        let attribute = property.call1((getter, py.None(), py.None(), meaning.trim()))?;
        py.get_type::<PyRules>().setattr(*name, attribute)
    })
}
