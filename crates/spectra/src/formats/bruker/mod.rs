//! Bruker flex spectra: intensities in `fid`, everything else in `acqu`.

mod calibration;
mod parameters;

use calibration::Calibration;
use parameters::Parameters;

use super::points::Points;
use super::refusal::FRAGMENTS;
use super::{spot, time};
use crate::limits;
use crate::warning::Warning;

/// The most bytes of a `fid` that can matter.
pub(crate) const FID_BYTES: u64 = 4 * limits::POINTS as u64;

/// What `acqu` says about its `fid`.
#[derive(Clone, Debug)]
pub(crate) struct Acquisition {
    points: usize,
    /// Time of the first point, ns.
    delay: f64,
    /// Time between points, ns.
    step: f64,
    big_endian: bool,
    calibration: Calibration,
    position: Option<String>,
    /// The id that the instrument gave the target when it was loaded.
    plate: Option<String>,
    acquired: Option<String>,
}

impl Acquisition {
    pub fn parse(acqu: &[u8]) -> Result<Self, String> {
        let (text, ..) = encoding_rs::WINDOWS_1252.decode(acqu);
        let parameters = Parameters::new(&text);
        let set = |key| parameters.number(key).is_ok_and(|value| value != 0.0);
        if parameters.number("SPType") == Ok(2.0) || set("TLift") || set("Lift1") && set("Lift2") {
            return Err(
                "it is a LIFT (MS/MS) spectrum, of fragments and not of whole ions; leave it out"
                    .into(),
            );
        }
        // Types 1 and 3 are post-source decay, whole and in segments.
        if set("SPType") {
            return Err(FRAGMENTS.into());
        }
        let points = parameters.number("TD")?;
        if points.fract() != 0.0 || !(1.0..=limits::POINTS as f64).contains(&points) {
            let limit = limits::POINTS;
            return Err(format!(
                "acqu gives TD = {points}, not a count of 1 to {limit} points"
            ));
        }
        let step = parameters.number("DW")?;
        if step <= 0.0 {
            return Err(format!(
                "acqu gives DW = {step}, but the time step must be positive"
            ));
        }
        let big_endian = match parameters.number("BYTORDA")? {
            0.0 => false,
            1.0 => true,
            other => return Err(format!("acqu gives BYTORDA = {other}, not 0 or 1")),
        };
        Ok(Self {
            points: points as usize,
            delay: parameters.number("DELAY")?,
            step,
            big_endian,
            calibration: Calibration::new(&parameters)?,
            position: ["PATCHNO", "SPOTNO"]
                .into_iter()
                .find_map(|key| spot::declared(parameters.text(key))),
            plate: Some(parameters.text("TgIDS").to_owned()).filter(|id| !id.is_empty()),
            acquired: time::plain(parameters.text("AQ_DATE")),
        })
    }

    pub fn read(&self, fid: &[u8]) -> Result<Points, String> {
        let (words, _) = fid.as_chunks();
        let count = words.len().min(self.points);
        let shortfall = (count < self.points).then_some(Warning::ShortFid {
            found: count,
            declared: self.points,
        });
        // A file cut much shorter would be scored as if its missing masses held no peaks.
        if let Some(shortfall) = &shortfall
            && (self.points - count) * 100 > self.points
        {
            return Err(format!("{shortfall}; copy it again"));
        }
        let time = |index: usize| self.delay + index as i32 as f64 * self.step;
        let first = (0..count)
            .find(|&index| self.calibration.is_physical(time(index)))
            .ok_or("acqu's calibration gives no point a mass".to_owned())?;
        let mut mz: Vec<f64> = (first..count).map(time).collect();
        self.calibration.times_to_mz(&mut mz);
        if !mz.is_sorted() || !mz.last().is_some_and(|last| last.is_finite()) {
            return Err("acqu's calibration does not give rising, finite masses".into());
        }
        self.calibration.correct(&mut mz);
        let intensity = words[first..count]
            .iter()
            .map(|&word| match self.big_endian {
                true => f64::from(i32::from_be_bytes(word).max(0)),
                false => f64::from(i32::from_le_bytes(word).max(0)),
            });
        let mut points = Points::new(mz, intensity.collect());
        // HPC jumps at the ends of its range, where it may swap a few neighbours.
        points.sort();
        points.remarks.warnings.extend(shortfall);
        points.remarks.position.clone_from(&self.position);
        points.remarks.plate.clone_from(&self.plate);
        points.remarks.acquired.clone_from(&self.acquired);
        Ok(points)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CUBIC: &str = "##$NTBCal= <V3.0CCalibrator 1 V1.0CTOF2CalibrationConstants 30524.8 0.8 \
        612.79023136741034 2235683.8041364038 -0.012983605858889708 -2.7924676358365398e-005 0 2 \
        V1.0CTOF2CalibrationConstants 1 1 1 1 1 1 1 1>";

    fn acqu(time: &str, [ml1, ml2, ml3]: [&str; 3], more: &str) -> String {
        format!(
            "##$ML1_raw= 1 \r\n##$TD= 1 \r\n##$DELAY= {time} \r\n##$DW= 2 \r\n##$BYTORDA= 0 \r\n\
             ##$CMT= <25°C \x01 ##$ML2= 9>\r\n##$ML1= {ml1} \r\n##$ML2= {ml2} \r\n##$ML3= {ml3} \r\n\
             ##$NTBCalr= <V9.0CTOF9CalibrationConstants>\r\n{more}\r\n##END=\r\n"
        )
    }

    fn mz(acqu: &str) -> Result<f64, String> {
        let (latin1, ..) = encoding_rs::WINDOWS_1252.encode(acqu);
        Ok(Acquisition::parse(&latin1)?.read(&[1, 0, 0, 0])?.mz[0])
    }

    const LINEAR: [&str; 3] = ["2319817.82071557", "297.832401549613", "0"];

    #[test]
    fn each_calibration_gives_its_known_masses() {
        let quadratic = ["5461610.9418161", "476.31553317013", "-0.011004201302505"];
        let commas = [
            "5461610,9418161",
            "476,31553317013",
            "-1,1004201302505e-002",
        ];
        let hpc = "##$HPClUse= yes\n##$HPClBLo= 1000\n##$HPClBHi= 1800\n##$HPClOrd= 1\n\
            ##$HPCStr= < V1.0CHPCData Order 1 vCoeff V1.0VectorDouble 2 0.25\n 1e-003 c2 0 >";
        for (time, constants, more, expected) in [
            ("19590", quadratic, "", 1999.903754),
            ("62250", commas, "", 20997.647308),
            ("28000", LINEAR, "", 1780.251602),
            ("30524.8", LINEAR, CUBIC, 2004.146801),
            ("90000", LINEAR, CUBIC, 17983.719941),
            ("28000", LINEAR, hpc, 1780.251602 - 0.25 - 1.780252),
            ("19590", quadratic, hpc, 1999.903754),
        ] {
            let found = mz(&acqu(time, constants, more)).unwrap();
            assert!((found - expected).abs() < 2e-6, "{found} for {expected}");
        }
    }

    #[test]
    fn what_cannot_be_calibrated_is_refused_by_name() {
        for (more, expected) in [
            (
                "##$NTBCal= <V2.0CTOF3CalibrationConstants 1>",
                "CTOF3Calibration",
            ),
            ("##$NTBCal= <V1.0CTOF2CalibrationConstants 1 2>", "cubic"),
            ("##$SPType= 1", "fragment"),
            ("##$SPType= 2", "LIFT"),
            ("##$SPType= 3", "fragment"),
            ("##$Lift1= 1\n##$Lift2= 1", "LIFT"),
        ] {
            let error = mz(&acqu("28000", LINEAR, more)).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
        let plain = acqu("28000", LINEAR, "");
        for (from, to, expected) in [
            ("TD= 1", "TD= 99999999999", "TD = 99999999999"),
            ("TD= 1", "TD= 2", "1 of the 2 points"),
            ("$ML3", "$ML4", "lacks ML3"),
            ("DW= 2", "DW= two", "\"two\""),
        ] {
            let error = mz(&plain.replace(from, to)).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn counts_follow_the_byte_order_and_are_never_negative() {
        let text = acqu("28000", LINEAR, "").replace("TD= 1", "TD= 2");
        let acquisition = Acquisition::parse(text.replace("DA= 0", "DA= 1").as_bytes()).unwrap();
        let points = acquisition.read(&[0, 0, 1, 2, 255, 0, 0, 0, 9, 9, 9, 9]);
        assert_eq!(points.unwrap().intensity, [258.0, 0.0]);
    }
}
