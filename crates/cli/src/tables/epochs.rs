//! The per-epoch log.

use ferulic_pipeline::Provenance;
use ferulic_tables::CsvRows;

/// One row for each epoch of each trained network; with several `models`, of each fold too.
pub(crate) fn csv(models: &[Provenance]) -> CsvRows {
    let has_folds = models.len() > 1;
    let mut rows = CsvRows::new();
    let names = [
        "fold",
        "member",
        "epoch",
        "training_loss",
        "validation_loss",
        "learning_rate",
        "kept",
        "kind",
    ];
    names[usize::from(!has_folds)..]
        .iter()
        .fold(&mut rows, |rows, name| rows.text(name))
        .end_row();
    for (fold, model) in (0..).zip(models) {
        let members = (1..).zip(&model.members);
        for (member, history) in
            members.flat_map(|(member, all)| all.networks().map(move |own| (member, own)))
        {
            for (number, epoch) in (1..).zip(&history.epochs) {
                if has_folds {
                    rows.integer(fold);
                }
                rows.integer(member)
                    .integer(number)
                    .number(epoch.training_loss);
                rows.number(epoch.validation_loss.unwrap_or(f64::NAN))
                    .number(epoch.learning_rate);
                rows.integer(u64::from(number == history.kept_epoch as u64))
                    .text(&history.kind)
                    .end_row();
            }
        }
    }
    rows
}
