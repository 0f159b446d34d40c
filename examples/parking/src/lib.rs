//! A car park with tests that pass, and that leave gaps for fang to find.

const FREE_MINUTES: u32 = 15;

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    Full,
    AlreadyInside,
}

pub struct CarPark {
    spaces: usize,
    /// Each plate, with the minute at which it came in.
    parked: Vec<(String, u32)>,
}

impl CarPark {
    pub fn new(spaces: usize) -> Self {
        Self {
            spaces,
            parked: Vec::new(),
        }
    }

    pub fn free_spaces(&self) -> usize {
        self.spaces - self.parked.len()
    }

    pub fn enter(&mut self, plate: &str, now: u32) -> Result<(), Refusal> {
        if self.parked.iter().any(|(inside, _)| inside == plate) {
            return Err(Refusal::AlreadyInside);
        }
        if self.free_spaces() == 0 {
            return Err(Refusal::Full);
        }
        self.parked.push((plate.to_owned(), now));
        Ok(())
    }

    /// The fee in cents, or `None` for a car that is not here.
    pub fn leave(&mut self, plate: &str, now: u32) -> Option<u32> {
        let place = self.parked.iter().position(|(inside, _)| inside == plate)?;
        let (_, since) = self.parked.remove(place);
        Some(fee(now - since))
    }
}

/// Two euros for each hour begun, and at most twelve.
///
/// ```
/// assert_eq!(parking::fee(90), 400);
/// ```
pub fn fee(minutes: u32) -> u32 {
    if minutes <= FREE_MINUTES {
        return 0;
    }
    (minutes.div_ceil(60) * 200).min(1200)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_stay_is_free() {
        assert_eq!(fee(5), 0);
    }

    #[test]
    fn a_full_car_park_refuses() {
        let mut park = CarPark::new(1);
        park.enter("AB 123", 0).unwrap();
        assert_eq!(park.enter("CD 456", 1), Err(Refusal::Full));
    }

    #[test]
    fn leaving_frees_a_space() {
        let mut park = CarPark::new(2);
        park.enter("AB 123", 10).unwrap();
        park.leave("AB 123", 70);
        assert_eq!(park.free_spaces(), 2);
    }
}
