//! The flags of conformal sets, decisions and the Laplace posterior.

use anyhow::Result;
use ferulic_answers::{ConformalSettings, DecisionSettings, Score};
use ferulic_pipeline::bounds_for;
use ferulic_uncertainty::{Hessian, LaplaceSettings, Prior, Subset};

use super::{refuse_unused, wrong_call};

#[derive(clap::Args)]
#[command(next_help_heading = "Conformal sets")]
pub(crate) struct SetArguments {
    /// The share of sets that may miss the true label [default: the model's, or 0.1]
    #[arg(long, value_name = "A")]
    alpha: Option<f64>,

    /// How labels are scored [default: the model's, or lac]
    #[arg(long, value_enum, ignore_case = true)]
    score: Option<ScoreName>,

    /// Randomise aps and raps, which makes their coverage exact instead of conservative
    #[arg(long, alias = "randomized")]
    randomised: bool,

    /// Keep the coverage for each class, not only overall
    #[arg(long)]
    per_class: bool,

    /// Keep coverage and error bounds with this probability for the very calibration set at hand
    #[arg(long, value_name = "P")]
    confidence: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScoreName {
    /// The smallest sets on average
    Lac,
    /// Larger sets for harder spectra
    Aps,
    /// As aps, with a penalty on unlikely labels
    Raps,
}

impl SetArguments {
    /// Each flag, and whether it was given.
    pub fn flags(&self) -> [(&'static str, bool); 5] {
        [
            ("--alpha", self.alpha.is_some()),
            ("--score", self.score.is_some()),
            ("--randomised", self.randomised),
            ("--per-class", self.per_class),
            ("--confidence", self.confidence.is_some()),
        ]
    }

    pub fn applied_to(&self, mut settings: ConformalSettings) -> Result<ConformalSettings> {
        settings.alpha = self.alpha.unwrap_or(settings.alpha);
        settings.score = self.score.map_or(settings.score, |score| match score {
            ScoreName::Lac => Score::Lac,
            ScoreName::Aps => Score::Aps,
            ScoreName::Raps => Score::Raps,
        });
        settings.randomised |= self.randomised;
        settings.per_class |= self.per_class;
        settings.confidence = self.confidence.or(settings.confidence);
        settings.validate().map_err(wrong_call)?;
        Ok(settings)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Decisions")]
pub(crate) struct DecisionArguments {
    /// The resistant class [default: R]. The model then calls each isolate resistant or susceptible, or refers it
    #[arg(long, value_name = "CLASS")]
    pub resistant: Option<String>,

    /// The largest share of resistant isolates that may be called susceptible [default: 0.015]
    #[arg(long, value_name = "RATE")]
    very_major: Option<f64>,

    /// The largest share of susceptible isolates that may be called resistant [default: 0.03]
    #[arg(long, value_name = "RATE")]
    major: Option<f64>,

    /// Follow the published rule, which refers more: cross-calibration then works at half of each bound
    #[arg(long)]
    strict_bounds: bool,
}

impl DecisionArguments {
    pub fn flags(&self) -> [(&'static str, bool); 4] {
        [
            ("--resistant", self.resistant.is_some()),
            ("--very-major", self.very_major.is_some()),
            ("--major", self.major.is_some()),
            ("--strict-bounds", self.strict_bounds),
        ]
    }

    pub fn applied_to(
        &self,
        settings: Option<DecisionSettings>,
        sets: &SetArguments,
    ) -> Result<Option<DecisionSettings>> {
        let is_asked = self.flags().iter().any(|(_, given)| *given);
        let Some(mut settings) = settings.or_else(|| is_asked.then(DecisionSettings::default))
        else {
            return Ok(None);
        };
        settings.resistant = self.resistant.clone().unwrap_or(settings.resistant);
        settings.very_major = self.very_major.unwrap_or(settings.very_major);
        settings.major = self.major.unwrap_or(settings.major);
        settings.strict |= self.strict_bounds;
        settings.confidence = sets.confidence.or(settings.confidence);
        settings.validate().map_err(wrong_call)?;
        Ok(Some(settings))
    }

    /// Refuses `bounds` from these flags if they name no class, and none of the targets' is R.
    pub fn check_classes(
        &self,
        bounds: Option<&DecisionSettings>,
        classes: &[Vec<String>],
    ) -> Result<()> {
        let fits = |bounds| classes.iter().any(|own| bounds_for(bounds, own).is_some());
        match self.resistant.is_some() || bounds.is_none_or(fits) {
            true => Ok(()),
            false => refuse_unused(
                &self.flags(),
                "needs --resistant, the one of two classes that is resistant",
            ),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Laplace")]
pub(crate) struct LaplaceArguments {
    /// Which weights are uncertain [default: the model's, or last-layer]
    #[arg(long, value_enum, ignore_case = true)]
    subset: Option<SubsetName>,

    /// How much of the curvature is kept [default: the model's, or diag]
    #[arg(long, value_enum, ignore_case = true)]
    hessian: Option<HessianName>,

    /// The precision of the prior [default: the model's, or as --prior chooses]
    #[arg(long, value_name = "X")]
    prior_precision: Option<f64>,

    /// How that precision is chosen [default: as the model's was, or held-out]
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        conflicts_with = "prior_precision"
    )]
    prior: Option<PriorName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PriorName {
    /// With a temperature, on the spectra that training held out
    HeldOut,
    /// By the marginal likelihood
    MarginalLikelihood,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SubsetName {
    /// The linear head
    LastLayer,
    /// Every parameter of an mlp or cnn
    All,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum HessianName {
    /// Its diagonal
    Diag,
    /// Two Kronecker factors for each layer
    Kron,
    /// All of it; for the last layer only
    Full,
}

impl LaplaceArguments {
    pub fn flags(&self) -> [(&'static str, bool); 4] {
        [
            ("--subset", self.subset.is_some()),
            ("--hessian", self.hessian.is_some()),
            ("--prior-precision", self.prior_precision.is_some()),
            ("--prior", self.prior.is_some()),
        ]
    }

    pub fn applied_to(&self, mut settings: LaplaceSettings) -> Result<LaplaceSettings> {
        settings.subset = self.subset.map_or(settings.subset, |subset| match subset {
            SubsetName::LastLayer => Subset::LastLayer,
            SubsetName::All => Subset::All,
        });
        settings.hessian = self
            .hessian
            .map_or(settings.hessian, |hessian| match hessian {
                HessianName::Diag => Hessian::Diag,
                HessianName::Kron => Hessian::Kron,
                HessianName::Full => Hessian::Full,
            });
        settings.prior = self.prior.map_or(settings.prior, |prior| match prior {
            PriorName::HeldOut => Prior::HeldOut,
            PriorName::MarginalLikelihood => Prior::MarginalLikelihood,
        });
        let kept = settings.prior_precision.filter(|_| self.prior.is_none());
        settings.prior_precision = self.prior_precision.or(kept);
        settings.validate().map_err(wrong_call)?;
        Ok(settings)
    }
}
