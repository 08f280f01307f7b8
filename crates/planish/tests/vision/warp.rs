//! `planish warp`.

use crate::Desk;

#[test]
fn a_rotation_goes_anticlockwise_and_its_code_does_the_same() {
    let desk = Desk::new();
    desk.paint(
        "in.png",
        [256; 2],
        |x, y| if (x - 178.0).hypot(y - 128.0) < 5.0 { 100.0 } else { -100.0 },
    );
    let object = desk.json("warp in.png --rotate 90 -o out.png --emit cpp");
    assert_eq!(desk.picture("out.png").values[78 * 256 + 128], 100.0);
    desk.write("warp.cpp", object["code"].as_str().unwrap());
    assert_eq!(desk.simulate("warp.cpp --image in.png --save A=run.png").1, object["cycles"]);
    assert!(desk.picture("run.png") == desk.picture("out.png"));
}

#[test]
fn a_wrong_warp_is_refused() {
    let desk = Desk::new();
    desk.assert_refuses("warp in.png --rotate -91 -o out.png", 2, "from -90 to 90");
    desk.assert_refuses("warp in.png --zoom 0 -o out.png", 2, "must be from");
    desk.assert_refuses("warp in.png --zoom 2 --rotate 3 -o out.png", 2, "cannot be used with");
    desk.assert_refuses("warp in.png --zoom 2", 2, "-o OUT.png");
    desk.assert_refuses("warp in.png --zoom 2 -o out.png", 1, "in.png");
    for name in ["out.jpg", "out.JPEG", "out.svg"] {
        desk.assert_refuses(&format!("warp in.png --zoom 2 --emit cpp -o {name}"), 2, "as PNG");
        assert!(!desk.path(name).exists());
    }
}
