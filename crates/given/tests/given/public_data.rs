use ferulic_shared_data::find;

use super::*;

#[test]
fn real_models_probabilities_load() {
    let (Some(amr), Some(mrsa)) = (find("data/amr_predictions"), find("data/mrsa_models")) else {
        return;
    };
    let table = [amr.join("predictions.csv.gz")];
    let call = || {
        Call::new("truth").with(|it| {
            it.options.target_column = Some("antibiotic".into());
            (it.options.group, it.options.extra_columns) = (Some("group".into()), strings("fold"));
        })
    };
    assert_refused(
        call().only("antibiotic=Ciprofloxacin").load_files(&table),
        "\"model\" tells them apart",
    );
    assert_refused(call().load_files(&table), "\"model\" tells them apart");
    let all = call().only("model=lgbm_single").load_files(&table).unwrap();
    assert!(all.rules.targets.len() > 1);
    let one = call()
        .only("model=lgbm_single")
        .only("antibiotic=Ciprofloxacin")
        .load_files(&table)
        .unwrap();
    assert_eq!(
        (classes(&one), one.rules.targets),
        (vec![strings("R S")], strings("Ciprofloxacin"))
    );
    assert!(
        !one.notes.iter().any(|note| note.contains("warning")),
        "{:?}",
        one.notes
    );

    let data = Call::new("y_true")
        .load_files(&[mrsa.join("lgbm.csv")])
        .unwrap();
    assert_eq!(
        (data.dataset.len(), classes(&data)),
        (4897, vec![strings("0 1")])
    );
    assert_eq!(
        data.dataset.probabilities().unwrap()[[0, 1]],
        0.0017780222252421253
    );
    assert!(data.notes.is_empty(), "{:?}", data.notes);
}
