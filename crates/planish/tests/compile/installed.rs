//! What makes an installed command whole without a checkout.

use super::Desk;

#[test]
fn examples_are_listed_and_written_out() {
    let desk = Desk::with(&[]);
    desk.json("example analognet2.json -o a.json");
    assert_eq!(desk.read("a.json"), include_str!("../../../../examples/scamp/analognet2.json"));
    assert!(desk.run("example").stdout.contains("loops/mri.loop"));
    assert!(desk.run("example sobel").stderr.contains("scamp/sobel.txt"));
    assert!(desk.run("example analognet3").stderr.contains("did you mean analognet2"));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Desk::with(&[]).run(&format!("completions {shell}")).stdout.contains("max-error"));
    }
}
