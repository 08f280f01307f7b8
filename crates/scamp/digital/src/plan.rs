//! A program as steps on whole numbers: the listing that the search found, with the stages around it.

use std::collections::{BTreeMap, BTreeSet};

use planish_filter::{Converter, Filter, Layout, Stages};
use planish_scamp_machine::{AnalogReg, Direction, Listing, Op, Operand};

use crate::bounds::{Extent, Form};

/// A longer listing is no use, and slow to lower.
const MOST_STEPS: usize = 5000;

/// An index into [`Plan::steps`].
pub type Value = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// What the value of this name is at the start.
    Load(String),
    Sample(Converter),
    Constant(i64),
    /// The value as the neighbour on this side holds it.
    Move(Value, Direction),
    Add(Value, Value),
    Subtract(Value, Value),
    Double(Value),
    /// Rounds down. Where values are unsigned, one that may be negative still keeps its sign.
    Half {
        of: Value,
        is_signed: bool,
    },
    Rectify(Value),
}

impl Step {
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Self::Load(_) | Self::Sample(_) | Self::Constant(_) => Vec::new(),
            Self::Move(of, _) | Self::Double(of) | Self::Half { of, .. } | Self::Rectify(of) => {
                vec![of]
            }
            Self::Add(a, b) | Self::Subtract(a, b) => vec![a, b],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub bits: usize,
    pub is_signed: bool,
    pub steps: Vec<Step>,
    /// By value.
    pub extents: Vec<Extent>,
    /// What each name must hold at the end.
    pub results: BTreeMap<String, Value>,
    /// The names among those that are only left as they were.
    pub preserved: BTreeSet<String>,
    pub displays: Vec<(Converter, Value)>,
}

struct Builder {
    plan: Plan,
    forms: Vec<Form>,
    named: BTreeMap<String, Value>,
}

impl Plan {
    /// `listing` holds basic macros, and computes `filter`. `None` if it is too long or too fine.
    pub fn new(
        listing: &Listing,
        filter: &Filter,
        layout: &Layout,
        preserved: &[String],
    ) -> Option<Self> {
        if listing.instructions.len() > MOST_STEPS {
            return None;
        }
        let none = Stages::default();
        let stages = if let Layout::Superpixel { stages, .. } = layout { stages } else { &none };
        let mut builder = Builder::new(layout);
        builder.start(filter, stages, preserved)?;
        listing
            .instructions
            .iter()
            .try_for_each(|one| builder.follow(listing, one.op(), one.operands()))?;
        for output in &filter.outputs {
            builder
                .plan
                .results
                .insert(output.register.clone(), *builder.named.get(&output.register)?);
        }
        builder.finish(stages)
    }

    /// The steps that are operations.
    pub fn operations(&self) -> usize {
        self.steps.iter().filter(|step| !matches!(step, Step::Load(_) | Step::Constant(_))).count()
    }

    /// Those of `inputs` that arrive as whole numbers.
    pub fn reads(&self, inputs: &[String]) -> Vec<String> {
        inputs
            .iter()
            .filter(|name| self.steps.contains(&Step::Load((*name).clone())))
            .cloned()
            .collect()
    }

    /// Those of the `adc`, and then those of the `dac`.
    pub fn converters(&self) -> impl Iterator<Item = &Converter> {
        let samples = self
            .steps
            .iter()
            .filter_map(|step| if let Step::Sample(adc) = step { Some(adc) } else { None });
        samples.chain(self.displays.iter().map(|(dac, _)| dac))
    }

    /// The values that the program is for.
    pub fn outputs(&self) -> impl Iterator<Item = Value> {
        let written = self.results.iter().filter(|(name, _)| !self.preserved.contains(*name));
        written.map(|(_, value)| *value)
    }

    /// For each value, one past the last step that reads it. One that is needed at the end never dies.
    pub fn lives_until(&self) -> Vec<usize> {
        let mut until = vec![0; self.steps.len()];
        for (time, step) in self.steps.iter().enumerate() {
            step.operands().into_iter().for_each(|operand| until[operand] = time + 1);
        }
        self.results.values().for_each(|&value| until[value] = usize::MAX);
        until
    }
}

impl Builder {
    fn new(layout: &Layout) -> Self {
        let plan = Plan {
            bits: layout.bits(),
            is_signed: layout.is_signed(),
            steps: Vec::new(),
            extents: Vec::new(),
            results: BTreeMap::new(),
            preserved: BTreeSet::new(),
            displays: Vec::new(),
        };
        Self { plan, forms: Vec::new(), named: BTreeMap::new() }
    }

    fn push(&mut self, step: Step) -> Option<Value> {
        let form = Form::of(&step, &self.forms)?;
        self.plan.extents.push(form.extent());
        self.forms.push(form);
        self.plan.steps.push(step);
        Some(self.forms.len() - 1)
    }

    /// All loads come first, while their registers are still untouched.
    fn start(&mut self, filter: &Filter, stages: &Stages, preserved: &[String]) -> Option<()> {
        let is_sampled = |name: &&String| stages.adc.iter().any(|adc| adc.value == **name);
        let names: BTreeSet<_> = filter.registers.inputs.iter().chain(preserved).collect();
        let loads = names.into_iter().filter(|name| !is_sampled(name));
        let loads = loads.map(|name| (name, Step::Load(name.clone())));
        for (name, step) in
            loads.chain(stages.adc.iter().map(|adc| (&adc.value, Step::Sample(adc.clone()))))
        {
            let value = self.push(step)?;
            self.named.insert(name.clone(), value);
        }
        self.plan.preserved = preserved.iter().cloned().collect();
        self.plan.results = preserved.iter().map(|name| (name.clone(), self.named[name])).collect();
        Some(())
    }

    fn follow(&mut self, listing: &Listing, op: Op, operands: &[Operand]) -> Option<()> {
        let name = |index: usize| match operands.get(index) {
            Some(&Operand::Analog(register @ AnalogReg::General(_))) => {
                Some(register.name(&listing.registers))
            }
            _ => None,
        };
        let [first, second] = [1, 2].map(|index| self.named.get(name(index)?).copied());
        let value = match (op, operands) {
            (Op::Mov, _) => first?,
            (Op::Res, _) => self.push(Step::Constant(0))?,
            (Op::Movx, &[.., Operand::Direction(side)]) => self.push(Step::Move(first?, side))?,
            (Op::Add, _) if first == second => self.push(Step::Double(first?))?,
            (Op::Add, _) => self.push(Step::Add(first?, second?))?,
            (Op::Sub, _) => self.push(Step::Subtract(first?, second?))?,
            (Op::Neg, _) => {
                let zero = self.push(Step::Constant(0))?;
                self.push(Step::Subtract(zero, first?))?
            }
            (Op::Divq, _) => {
                let is_signed = self.plan.is_signed || self.plan.extents[first?].may_be_negative();
                self.push(Step::Half { of: first?, is_signed })?
            }
            _ => return None,
        };
        self.named.insert(name(0)?.to_owned(), value);
        Some(())
    }

    fn finish(mut self, stages: &Stages) -> Option<Plan> {
        for bias in &stages.biases {
            let amount = self.push(Step::Constant(bias.amount))?;
            let sum = self.push(Step::Add(*self.plan.results.get(&bias.from)?, amount))?;
            self.plan.results.insert(bias.to.clone(), sum);
        }
        for name in &stages.rectified {
            let rectified = self.push(Step::Rectify(*self.plan.results.get(name)?))?;
            self.plan.results.insert(name.clone(), rectified);
        }
        let display = |dac: &Converter| Some((dac.clone(), *self.plan.results.get(&dac.value)?));
        self.plan.displays = stages.dac.iter().map(display).collect::<Option<_>>()?;
        Some(self.plan)
    }
}
