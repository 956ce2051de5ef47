//! Tells the linker that Node supplies the addon's missing symbols.

fn main() {
    napi_build::setup();
}
