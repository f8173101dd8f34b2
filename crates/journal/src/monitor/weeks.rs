//! Counts by week, and rises in them that need no labels.

use std::collections::BTreeMap;

use ferulic_answers::Referral;
use serde::Serialize;

use crate::cells::spell_day;
use crate::history::History;
use crate::terms::Terms;

/// In standard errors. It is looked at every day, and replicates are not independent.
const BEYOND_CHANCE: f64 = 4.0;
/// A smaller ratio is no news, however sure.
const NOTABLE: f64 = 1.25;
/// With fewer, a share is not near enough to normal.
const FEWEST: f64 = 5.0;

/// Declares each count once.
macro_rules! counts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Numbers of answers. A panel has one for each spectrum and target.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub struct Counts {
            $($(#[$doc])* pub $name: usize,)*
        }

        impl Counts {
            pub(super) fn plus(self, other: &Self) -> Self {
                Self { $($name: self.$name + other.$name,)* }
            }
        }
    };
}

counts! {
    /// All that were issued.
    answers,
    /// Those for a spectrum that is damaged or has no signal.
    unreadable,
    /// Those that were scored, and then reported or referred.
    scored,
    /// Those that were referred, for any reason.
    referred,
    /// Those that would have been without adapting.
    referred_unadapted,
    /// Those referred as unfamiliar.
    unfamiliar,
    /// Those referred for poor quality.
    poor_quality,
    /// Those that are marked for confirmation, and have no result yet.
    awaited,
    /// Those that have a result.
    confirmed,
    /// Confirmed ones whose set lacks the truth.
    uncovered,
    /// Confirmed ones that were reported.
    confirmed_reported,
    /// Those that were reported as another class.
    wrong,
}

/// The answers for the spectra that were taken in one week or, where that is not known, scored in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Week {
    /// As ISO 8601 names it: `2024-W13`.
    pub week: String,
    /// Its first day.
    pub monday: String,
    /// 1 for the first week that has an answer. Weeks without any keep their numbers.
    pub number: usize,
    /// How they fared.
    #[serde(flatten)]
    pub counts: Counts,
}

pub(super) fn of(history: &History) -> Vec<Week> {
    // 1970 began on a Thursday.
    let monday = |day: i64| day - (day + 3).rem_euclid(7);
    let mut weeks = BTreeMap::<i64, Counts>::new();
    for answer in &history.issued {
        let counts = weeks.entry(monday(answer.day)).or_default();
        let is = |referral| usize::from(answer.referral == Some(referral));
        counts.answers += 1;
        counts.unreadable += is(Referral::Unreadable);
        counts.scored += usize::from(answer.referral.is_none_or(Referral::is_doubt));
        counts.referred += usize::from(answer.referral.is_some_and(Referral::is_doubt));
        counts.referred_unadapted +=
            usize::from(answer.unadapted_referral.is_some_and(Referral::is_doubt));
        counts.unfamiliar += is(Referral::Unfamiliar);
        counts.poor_quality += is(Referral::PoorQuality);
        counts.awaited +=
            usize::from(answer.is_drawn && answer.referral.is_none() && !answer.is_confirmed);
    }
    for answer in &history.confirmed {
        let counts = weeks.entry(monday(answer.issued.day)).or_default();
        counts.confirmed += 1;
        counts.uncovered += usize::from(answer.as_issued.is_uncovered);
        counts.confirmed_reported += usize::from(answer.issued.referral.is_none());
        counts.wrong += usize::from(answer.as_issued.is_wrong);
    }
    let first = weeks.keys().next().copied().unwrap_or_default();
    let week = |(monday, counts): (i64, Counts)| Week {
        week: spell_day(monday, "%G-W%V"),
        monday: spell_day(monday, "%Y-%m-%d"),
        number: (monday - first) as usize / 7 + 1,
        counts,
    };
    weeks.into_iter().map(week).collect()
}

/// A sentence for each kind of referral that the latest week has more of than the weeks before, and
/// for more unfamiliar spectra than the novelty level explains.
pub(super) fn rises(weeks: &[Week], terms: &Terms, novelty_level: f64) -> Vec<String> {
    let Some((latest, earlier)) = weeks.split_last() else {
        return Vec::new();
    };
    let earlier = earlier
        .iter()
        .fold(Counts::default(), |sum, week| sum.plus(&week.counts));
    // A spectrum's answers for a panel's targets count as one.
    let targets = terms.model.targets.len() as f64;
    type Share = fn(&Counts) -> [usize; 2];
    let kinds: [(&str, Share); 4] = [
        ("referred", |it| [it.referred, it.scored]),
        ("unfamiliar", |it| [it.unfamiliar, it.scored]),
        ("of poor quality", |it| [it.poor_quality, it.scored]),
        ("unreadable", |it| [it.unreadable, it.answers]),
    ];
    let mut sentences = Vec::new();
    for (kind, share) in kinds {
        let [[hits, all], [hits_before, all_before]] =
            [&latest.counts, &earlier].map(|it| share(it).map(|it| it as f64 / targets));
        let (now, before, pooled) = (
            hits / all,
            hits_before / all_before,
            (hits + hits_before) / (all + all_before),
        );
        let is_above = |usual: f64, variance: f64| {
            hits >= FEWEST && now > NOTABLE * usual && now - usual > BEYOND_CHANCE * variance.sqrt()
        };
        let finding = format!(
            "in the week from {}, {:.1}% of the answers were {kind}",
            latest.monday,
            100.0 * now
        );
        // With ranks, mildly unusual spectra are referred as unfamiliar too.
        let has_level = kind == "unfamiliar" && terms.model.targets[0].taxonomy.is_none();
        if is_above(
            before,
            pooled * (1.0 - pooled) * (1.0 / all + 1.0 / all_before),
        ) {
            sentences.push(format!("{finding}, against {:.1}% before", 100.0 * before));
        } else if has_level && is_above(2.0 * novelty_level, 2.0 * novelty_level / all) {
            sentences.push(format!(
                "{finding}, where about {:.0}% are without drift",
                100.0 * novelty_level
            ));
        }
    }
    sentences
}
