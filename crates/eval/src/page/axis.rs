use serde::Serialize;

/// Maps values onto 0 to 100, with round ticks at both ends.
pub(crate) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

#[derive(Serialize)]
pub(crate) struct Tick {
    at: f64,
    label: String,
}

impl Axis {
    /// It always takes in 0.
    pub fn spanning(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values
            .filter(|value| value.is_finite())
            .fold((0.0, 1e-3_f64), |(low, high), value| (value.min(low), high.max(value)));
        let magnitude = 10_f64.powf(((high - low) / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * magnitude)
            .into_iter()
            .find(|step| (high - low) / step <= 7.0);
        let step = step.unwrap_or(10.0 * magnitude);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    pub fn place(&self, value: f64) -> f64 {
        (1e4 * (value - self.low) / (self.high - self.low)).round() / 100.0
    }

    /// Labelled in percent.
    pub fn ticks(&self) -> Vec<Tick> {
        self.ticks_times(100.0)
    }

    pub fn ticks_times(&self, scale: f64) -> Vec<Tick> {
        let decimals = (-(scale * self.step).log10().floor()).max(0.0) as usize;
        let tick = |count: i64| {
            let value = count as f64 * self.step;
            Tick { at: self.place(value), label: format!("{:.decimals$}", scale * value) }
        };
        ((self.low / self.step).round() as i64..=(self.high / self.step).round() as i64)
            .map(tick)
            .collect()
    }
}
