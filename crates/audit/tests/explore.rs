//! Scratch.
use ferulic_audit::*; use ferulic_labels::*; use ferulic_spectra::Target;
use rand::{SeedableRng,seq::{SliceRandom,IndexedRandom}};
fn load(d:&str,f:&str,l:&str,g:&str,by:&[&str])->Labelled{ let p=std::path::Path::new("/work/shared/data").join(d); let mut o=LabelOptions::default();
 if d!="mrsa"{o.sheet=Some(p.join("labels.csv"));} if l=="panel"{o.panel=true}else{o.labels=l.split(',').map(String::from).collect();} if !g.is_empty(){o.group=Some(g.into());} o.extra_columns=by.iter().map(|s|s.to_string()).collect();
 Labelled::load(&[p.join(f)],&Default::default(),&o,None,&|_|()).unwrap()}
fn cpu()->f64{let s=std::fs::read_to_string("/proc/self/stat").unwrap(); let v:Vec<&str>=s.split(' ').collect(); (v[13].parse::<f64>().unwrap()+v[14].parse::<f64>().unwrap())/100.}
#[test] fn all(){
 for (d,f,l,g,by) in [("micromass","spectra.csv","species","strain",&["fold"][..]),("micromass","spectra.csv","species","",&[]),("covid_swabs","spectra.csv.gz","status","",&["site","lab","cohort"]),("covid_swabs","spectra.csv.gz","status","group",&[]),("liver_glycans","spectra.csv.gz","diagnosis","",&["plate","fold"]),("mouse_sepsis","spectra.npy","condition","mouse",&["date"]),("mouse_sepsis","spectra.npy","condition","",&[]),("mrsa","train.csv","Label","",&[]),("mixtures","spectra.csv.gz","combination","group",&["design"]),("mixtures","spectra.csv.gz","e_coli,e_cloacae,k_oxytoca,k_pneumoniae,p_aeruginosa,s_aureus,v_alginolyticus,v_fluvialis,v_mimicus,v_parahaemolyticus","group",&[]),("mixtures","spectra.csv.gz","e_coli","",&[]),("pseudomonas_panel","spectra.csv.gz","panel","",&["fold"]),("bruker_species","spectra.tar.gz","species","spot",&[]),("bruker_species","spectra.tar.gz","species","",&[])]{
  let x=load(d,f,l,g,by); let mut o=AuditOptions::default(); o.by=by.iter().map(|s|s.to_string()).collect(); let t=cpu();
  println!("\n== {d} {l} [{g}]"); let a=Audit::new(&x.dataset,&x.rules,&x.omitted,&o).unwrap();
  println!("{:.2}s groups {} {:?} {:?}",cpu()-t,a.groups,a.targets[0].random_folds.as_ref().map(|s|(s.auroc as f32,s.balanced_accuracy as f32)),a.batches.iter().map(|b|b.targets[0].association as f32).collect::<Vec<_>>());
  for s in &a.conclusions{println!(" - {s}")} for s in a.warnings.iter().take(6){println!(" ! {s}")} for r in a.ranked().iter().step_by((a.ranked().len()/3).max(1)){println!("   {} {}",r.id,r.detail)}
 }}
#[test] fn planted(){ for g in ["strain",""]{ let x=load("micromass","spectra.csv","species",g,&[]); let mut out=vec![];
 for seed in 0..8{ let r=&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed); let mut l=x.dataset.labels().to_vec(); let mut rows:Vec<usize>=(0..571).collect(); rows.shuffle(r); rows.truncate(25);
  for &i in &rows{ let o:Vec<&String>=x.dataset.targets()[0].classes().iter().filter(|c|c[..3]!=l[i][..3]).collect(); l[i]=(*o.choose(r).unwrap()).clone();}
  let d=x.dataset.clone().with_targets(vec![Target::new(None,l)]).unwrap(); let a=Audit::new(&d,&x.rules,&[],&Default::default()).unwrap();
  out.push((rows.iter().filter(|&&i|a.rows[i].finding==Some(Finding::WrongLabel)).count(),a.ranked().len()));} println!("{g} {out:?}");}}
