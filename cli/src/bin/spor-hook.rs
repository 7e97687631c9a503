fn main() {
    spor_hook::main();
}
