use super::*;

fn damage(text: &str) -> String {
    match parse(text) {
        Err(Refusal::Damaged(reason)) => reason,
        other => panic!("{text:?} gave {other:?}"),
    }
}

#[test]
fn every_spelling_gives_the_same_two_points() {
    let expected = Ok(Text::Points(Points::new(
        vec![2000.5, 2001.25],
        vec![3.0, 40.5],
    )));
    for text in [
        "2000.5 3\n2001.25 40.5\n",
        "# a,b;c\n\"mass\" \"intensity\"\n2000.5 3\n2001.25 40.5",
        "2000.5,3\r\n2001.25,40.5\r\n",
        "2000.5, 3\r2001.25, 40.5\r",
        "2000,5;3\n\n;\n2001,25;40,5\n",
        "2000,5\t3\t\n2001,25\t40,5\t\n",
        "2000,5 3\n2001,25 40,5\n",
        "\"2000,5\",\"3\"\n\"2001,25\",\"40,5\"\n",
        "Run 12 of 96, plate 3\nSample: 7\n  2.0005e3   +3\n  2001.25  4.05E+001 \nEND\n",
        "Intensity;M/Z\n3;2000.5\n40.5;2001.25\n",
        "\"\",\"mass\",\"intensity\"\n\"1\",2000.5,3\n\"2\",2001.25,40.5\n",
        "\"mass\" \"intensity\"\n\"1\" 2000.5 3\n\"2\" 2001.25 40.5\n",
        "m/z\ttime\tIntens.\tRel. Intens.\n2000.5\t9\t3\t0.1\n2001.25\t9\t40.5\t1\n",
        "mz,intensity,snr\nDa,a.u.,-\n2000.5,3,7\n2001.25,40.5,8\n",
        "mz,intensity,snr\n2000.5,3,\n2001.25,40.5,8\n",
        "mz,int\n\"2,000.5\",3\n\"2,001.25\",40.5\n",
        "2.000,5;3\n2.001,25;40,5\n",
        "2 000,5\t3\n2 001,25\t40,5\n",
        "\t\tm/z\tSN\tIntens.\n\t\t2000.5\t9\t3\n\t\t2001.25\t9\t40.5\n",
        "\tmass\tintensity\n0\t2000.5\t3\n1\t2001.25\t40.5\n",
        ",,2000.5,3\n,,2001.25,40.5\n",
        "\t2000.5\t3\n\t2001.25\t40.5\n",
        "2000.5|3\n2001.25|40.5\n",
        "Intensity,m/z\na.u.,Da\n3,2000.5\n40.5,2001.25\n",
        "# mass intensity snr\n2000.5 3 7\n2001.25 40.5 8\n",
    ] {
        assert_eq!(parse(text), expected, "{text:?}");
    }
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    for row in ["2002.5", "2002.5 x", "2002.5 1,23,4", "2 002.5 7", "\0\0"] {
        let reason = damage(&format!(
            "mass intensity\r\n2000.5 3\r\n{row}\r\n2003.5 1\r\n"
        ));
        assert!(reason.starts_with("line 3: "), "{reason}");
    }
    assert!(damage("mz,intensity\n2000,5,3\n").contains("decimal marks"));
    assert!(damage("id,mz,intensity\na,2,1\na,3,1\nb,2,1\n").contains("several spectra"));
    assert!(damage("spot,mz,intensity\n0,2,1\n0,3,1\n1,2,1\n").contains("several spectra"));
    assert!(damage("sample,mz,intensity\na,2,1\na,3,1\nb,4,1\n").contains("several spectra"));
    assert_eq!(points("sample,mz,intensity\na,3,1\na,2,1\n").mz, [3.0, 2.0]);
    assert_eq!(points("id,mz,intensity\n1,2,1\n2,3,1\n").mz, [2.0, 3.0]);
    assert!(damage("mz,area,snr\n2000.5,3,7\n").contains("intensity"));
    for text in [
        "2500\t3,689\n2795\t423\n",
        "2500;3.689\n2795;423\n",
        "2500\t3.689\n2795\t423\n",
    ] {
        assert!(damage(text).contains("thousands separator"));
    }
    for text in ["2500;3.689\n2795;4.230\n", "2500;3,689\n2795;4,23\n"] {
        let expected = Points::new(vec![2500.0, 2795.0], vec![3.689, 4.23]);
        assert_eq!(parse(text), Ok(Text::Points(expected)));
    }
}

#[test]
fn a_first_row_is_never_lost_in_silence() {
    for text in [
        "mz,int\nabout 2000.5,3\n2001.5,4\n",
        "mz;int;snr\n２０００;3;7\n2001.5;4;8\n",
        "mz,int\n2000.5,\n2001.5,4\n",
        "mass intensity\n2000.5 x\n2001.5 4\n",
    ] {
        assert!(damage(text).starts_with("line 2: "), "{text:?}");
    }
    for text in [",3\n2001.5,4\n", "inf 3\n2001.5 4\n"] {
        assert_eq!(points(text).intensity, [3.0, 4.0], "{text:?}");
    }
    let Ok(Text::Points(points)) = parse("25 12 2026\nlow,3\n2001.5,4\n") else {
        panic!("not read");
    };
    assert_eq!(
        points.remarks.warnings,
        [Warning::TakenForHeading("low,3".into())]
    );
}

#[test]
fn tables_and_sheets_are_not_spectra() {
    for text in [
        "id,label\n1,0\n2,1\n",
        "id,label\na,R\nb,S\n",
        "1;2;3\n4;5;6\n",
        "id,class,rank,mz,intensity\n,R,1,5991.5,raised\n",
    ] {
        assert_eq!(parse(text), Err(Refusal::Table), "{text:?}");
    }
}

#[test]
fn a_binned_file_is_features_in_unbroken_order() {
    let text = "bin_index binned_intensity\n0 0.5\n1 1e-05\n";
    assert_eq!(parse(text), Ok(Text::Bins(vec![0.5, 1e-5])));
    assert!(damage(&text.replace("\n1 ", "\n2 ")).contains("where 1 should"));
}

#[test]
fn a_million_rows_are_read_and_one_huge_line_is_refused() {
    let Ok(Text::Points(points)) = parse(&"2000.5 3\n".repeat(1_000_000)) else {
        panic!("not read");
    };
    assert_eq!(points.mz.len(), 1_000_000);
    let huge = "x".repeat(1_000_000);
    assert!(damage(&huge).contains("longer than the limit"));
    assert!(damage(&format!("1 2\n{huge}")).contains("longer than the limit"));
}

fn points(text: &str) -> Points {
    match parse(text) {
        Ok(Text::Points(points)) => points,
        other => panic!("{text:?} gave {other:?}"),
    }
}

#[test]
fn a_missing_value_is_a_missing_point_in_any_row() {
    for missing in ["NA", "#N/A", "null", "-"] {
        let found = points(&format!("mz,int\n{missing},1\n2001,2\n2002,{missing}\n"));
        assert!(
            found.mz[0].is_nan() && found.intensity[2].is_nan(),
            "{missing}"
        );
    }
}

#[test]
fn a_header_alone_is_an_empty_list() {
    for text in [
        "\"mass\",\"intensity\"\n",
        "# mass intensity",
        "Spectrum: 12\n\nm/z\ttime\tIntens.\tSN\r\n\r\n",
        "\"\",\"mass\",\"intensity\",\"snr\"\n,,,\n",
        "mz;intensity\nDa;a.u.\n",
    ] {
        assert_eq!(points(text), Points::default(), "{text:?}");
    }
    for text in [
        "mass,intensity\nexport failed\n",
        "2000.5,\n2001.5,\n",
        "We saved each peak's mass and intensity",
    ] {
        assert!(matches!(parse(text), Err(Refusal::Foreign(_))), "{text:?}");
    }
}

#[test]
fn columns_without_a_header_are_swapped_only_on_evidence() {
    for (text, first_mz) in [
        ("900,2000.5\n100,3000.5\n400,4000.5\n", 2000.5),
        ("0.9 2000\n0.1 3000\n0.4 4000\n", 2000.0),
        (
            "90.5 2000.5\n70.5 3000.5\n99.5 4000.5\n60.5 5000.5\n",
            2000.5,
        ),
        // Strongest first, in both orders of columns.
        ("900,3000.5\n400,2000.5\n100,4000.5\n", 3000.5),
        ("3000.5,900\n2000.5,400\n4000.5,100\n", 3000.5),
        // Weakest first.
        ("3000.5,100\n2000.5,400\n4000.5,900\n2500.5,950\n", 3000.5),
        ("3000,100\n2000,100\n4000,100\n2500,100\n", 3000.0),
        ("mz,int\n900,2000.5\n100,3000.5\n400,4000.5\n", 900.0),
    ] {
        let found = points(text);
        assert_eq!(found.mz[0], first_mz, "{text:?}");
        let is_swapped = text
            .lines()
            .next()
            .unwrap()
            .ends_with(&first_mz.to_string());
        assert_eq!(
            found.remarks.warnings == [Warning::SwappedColumns],
            is_swapped,
            "{text:?}"
        );
    }
}

#[test]
fn spectra_put_end_to_end_are_never_merged() {
    let (first, second) = (
        "3000 1\n4500 4\n6000 9\n9000 16\n",
        "3600 16\n5100 9\n7200 4\n9900 1\n",
    );
    for between in [
        "",
        "\n",
        "# second\n",
        "END\n",
        "mass intensity\n",
        "NAME: 2\nNum Peaks: 4\n",
    ] {
        assert!(
            damage(&format!("{first}{between}{second}")).contains("several spectra"),
            "{between}"
        );
    }
    assert!(damage("3000 1\n4000 1\nEND\n3500 1\n").contains("several spectra"));
    // Sorted as text, and with one peak added by hand.
    for text in [
        format!("10000 1\n11000 1\n12000 1\n13000 1\n{first}"),
        format!("{first}5000 2\n"),
    ] {
        assert_eq!(points(&text).mz.len(), text.lines().count());
    }
}

#[test]
fn a_row_of_numbers_among_binary_data_is_chance() {
    let weights = String::from_utf8_lossy(b"\x10\0\0\0{}\xbd\x93\n3 7\n\x3c\xfe");
    assert!(matches!(recognise(&weights), Err(Refusal::Foreign(_))));
    assert_eq!(recognise("Probe f\u{fffd}r\n3 7\n\0\0"), Ok(()));
}
