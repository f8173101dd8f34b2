//! The flags that choose and tune an uncertainty method.

use std::num::NonZeroUsize;

use anyhow::Result;
use ferulic_pipeline::{Error, Pipeline, ScoringOptions, Session};
use ferulic_uncertainty::{EnsembleEstimator, LaplaceSplit, McDropoutEstimator, Method};

use super::guarantees::{DecisionArguments, SetArguments};
use super::{refuse_unused, wrong_call};

#[derive(clap::Args)]
#[command(next_help_heading = "Uncertainty")]
pub(crate) struct ScoringArguments {
    /// Which uncertainty is shown; it changes no referral [default: the model's best estimate, with its set]
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodName>,

    /// MC dropout's passes through each member [default: 30]
    #[arg(long, value_name = "N")]
    passes: Option<NonZeroUsize>,

    /// How Laplace splits its uncertainty [default: variance]
    #[arg(long, value_enum, value_name = "SPLIT", ignore_case = true)]
    laplace_split: Option<SplitName>,

    /// A weight for each member of the ensemble [default: equal]
    #[arg(
        long,
        value_name = "W,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    weights: Option<Vec<f64>>,

    /// Refer a spectrum whose novelty_p is below this; 0 refers none [default: 0.05]
    #[arg(long, value_name = "P")]
    novelty_level: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum MethodName {
    /// The entropy of the network's own probabilities
    Softmax,
    /// Many passes with dropout on
    #[value(alias = "mc_dropout")]
    McDropout,
    /// A Gaussian posterior over weights
    Laplace,
    /// A set of labels with a coverage guarantee
    Conformal,
    /// Disagreement between members against ambiguity within them
    Ensemble,
    /// For evaluate: every method that the model is ready for, in one table
    All,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SplitName {
    /// A heuristic from the variance of the probabilities
    Variance,
    /// The entropy decomposition of the draws
    Entropy,
}

impl ScoringArguments {
    pub fn compares_methods(&self) -> bool {
        self.method == Some(MethodName::All)
    }

    /// Refuses `--method all`, for commands that give one answer for each spectrum.
    pub fn require_one_method(&self) -> Result<()> {
        refuse_unused(
            &[("--method all", self.compares_methods())],
            "compares metrics, so it is for `ferulic evaluate`",
        )
    }

    /// With `--method all`, the method is left open.
    pub fn options(&self, seed: u64) -> Result<ScoringOptions> {
        let only_for = |flag, given: bool, name: MethodName, spelt: &str| {
            let unused = given && self.method != Some(name) && !self.compares_methods();
            refuse_unused(&[(flag, unused)], &format!("needs --method {spelt}"))
        };
        only_for(
            "--passes",
            self.passes.is_some(),
            MethodName::McDropout,
            "mc-dropout",
        )?;
        only_for(
            "--laplace-split",
            self.laplace_split.is_some(),
            MethodName::Laplace,
            "laplace",
        )?;
        only_for(
            "--weights",
            self.weights.is_some() && self.method.is_some(),
            MethodName::Ensemble,
            "ensemble",
        )?;
        if self
            .novelty_level
            .is_some_and(|level| !(0.0..1.0).contains(&level))
        {
            return Err(wrong_call("--novelty-level must be from 0 to below 1"));
        }

        let most = McDropoutEstimator::MOST_PASSES;
        if self.passes.is_some_and(|passes| passes.get() > most) {
            return Err(wrong_call(format!("--passes must be at most {most}")));
        }

        let mut options = ScoringOptions::default();
        options.method = self.method.and_then(|method| match method {
            MethodName::Softmax => Some(Method::Softmax),
            MethodName::McDropout => Some(Method::McDropout),
            MethodName::Laplace => Some(Method::Laplace),
            MethodName::Conformal => Some(Method::Conformal),
            MethodName::Ensemble => Some(Method::Ensemble),
            MethodName::All => None,
        });
        options.passes = self.passes.map_or(options.passes, NonZeroUsize::get);
        if let Some(SplitName::Entropy) = self.laplace_split {
            options.laplace_split = LaplaceSplit::Entropy;
        }
        options.weights.clone_from(&self.weights);
        options.novelty_level = self.novelty_level.unwrap_or(options.novelty_level);
        options.seed = seed;
        Ok(options)
    }
}

/// The flags of a command that scores with a saved model.
#[derive(clap::Args)]
pub(crate) struct ModelScoringArguments {
    #[command(flatten)]
    pub scoring: ScoringArguments,

    /// Pool each sample's replicates into one answer [default: as the model was calibrated]
    #[arg(long)]
    pool: bool,

    /// Give each spectrum its own answer, even if the model was calibrated with --pool
    #[arg(long, conflicts_with = "pool")]
    no_pool: bool,

    #[command(flatten)]
    sets: SetArguments,

    #[command(flatten)]
    pub decisions: DecisionArguments,
}

impl ModelScoringArguments {
    /// A method that no model of this sort could have is a wrong call.
    pub fn session(&self, model: &Pipeline, options: &ScoringOptions) -> Result<Session> {
        Session::new(model, options).map_err(|error| match error {
            Error::NeedsNetwork(_) => wrong_call(error),
            Error::NotCalibrated(_) if model.is_given() => wrong_call(
                "sets and bounds need a calibration; make one with `ferulic train --model given`",
            ),
            other => other.into(),
        })
    }

    /// Unless `resistant_asks_for_bounds`, that flag alone only names a class.
    pub fn options(
        &self,
        model: &Pipeline,
        seed: u64,
        resistant_asks_for_bounds: bool,
    ) -> Result<ScoringOptions> {
        let mut options = self.scoring.options(seed)?;
        if let (Some(weights), Ok(ensemble)) =
            (&options.weights, EnsembleEstimator::new(model.classifier()))
        {
            ensemble.with_weights(weights).map_err(wrong_call)?;
        }
        options.pool = (self.pool || self.no_pool).then_some(self.pool);
        if self.sets.flags().iter().any(|(_, given)| *given) {
            options.conformal = Some(
                self.sets
                    .applied_to(model.promises().cloned().unwrap_or_default().sets)?,
            );
        }
        let flags = &self.decisions.flags()[usize::from(!resistant_asks_for_bounds)..];
        if flags.iter().any(|(_, given)| *given) {
            let own = model
                .promises()
                .and_then(|promises| promises.bounds.clone());
            options.bounds = self.decisions.applied_to(own, &self.sets)?;
            self.decisions
                .check_classes(options.bounds.as_ref(), &model.classes())?;
        }
        Ok(options)
    }
}

/// Passes through the networks for each spectrum, to judge whether a GPU would gain.
pub(crate) fn passes_per_spectrum(options: &ScoringOptions) -> f64 {
    if options.method == Some(Method::McDropout) {
        options.passes as f64
    } else {
        1.0
    }
}
