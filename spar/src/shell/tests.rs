use std::path::Path;

use itertools::Itertools;
use proptest::prelude::*;

use super::{HOLE, Surroundings, written_by};

/// What a command run in `/home/u/shop` writes there, between spaces. `?` is a part that is not known.
fn in_shop(command: &str) -> String {
    let variable = |name: &str| match name {
        "HOME" => Some("/home/u".into()),
        "TMPDIR" => Some("/tmp".into()),
        _ => None,
    };
    let script = |file: &Path| match file.to_str()? {
        "/tmp/edit.sh" => Some("echo x > \"$1\"".into()),
        "/tmp/edit.py" => Some("open('src/a.py', 'w').write('x')".into()),
        _ => None,
    };
    let files = written_by(command, Path::new("/home/u/shop"), &Surroundings { variable: &variable, script: &script });
    files.iter().filter_map(|file| file.strip_prefix("/home/u/shop").ok()?.to_str()).join(" ").replace(HOLE, "?")
}

#[track_caller]
fn check(table: &[(&str, &str)]) {
    let wrong = table
        .iter()
        .map(|(command, files)| (command, files, in_shop(command)))
        .filter(|(_, files, found)| *files != found);
    assert_eq!(
        wrong.map(|(command, files, found)| format!("{command}: {found:?}, not {files:?}")).collect_vec(),
        [""; 0]
    );
}

#[test]
fn redirections() {
    check(&[
        ("echo x > a", "a"),
        ("echo x >>src/a", "src/a"),
        ("cat > a <<'EOF'\nx\nEOF", "a"),
        ("cat <<EOF > a\n$x\nEOF\n", "a"),
        ("make 1>a 2>b", "a b"),
        ("make &>a", "a"),
        ("make &>>a", "a"),
        ("make >&a", "a"),
        ("echo x >| a", "a"),
        ("exec 3<>a", "a"),
        ("> 'my file'", "my file"),
        (r"echo x > my\ file", "my file"),
        ("{ echo a; echo b; } > a", "a"),
        ("if true; then echo > a; elif x; then echo > b; else echo > c; fi", "a b c"),
        ("case $x in y) echo > a;; esac", "a"),
        ("echo $(date > a) `date > b`", "a b"),
        ("make > >(tee a)", "a"),
        ("save() { echo x > \"$1\"; }; save a", "a"),
    ]);
}

#[test]
fn programs_that_write_their_operands() {
    check(&[
        ("echo x | tee -a a b", "a b"),
        ("sed -i s/x/y/ a", "a"),
        ("sed -e s/x/y/ -i a b", "a b"),
        ("sed -i 's/x y/z/' \"my file\" 'b'", "my file b"),
        ("sed -i '' s/x/y/ a", "a"),
        ("sed -Ei.bak s/x/y/ a", "a"),
        ("sed --in-place --expression=s/x/y/ a", "a"),
        ("perl -0pi -e 's/x/y/' a", "a"),
        ("perl -0777 -pe 's/x/y/' -i.bak a", "a"),
        ("gawk -i inplace '{print}' a", "a"),
        ("awk '{print $1 > \"a\"}' b", "a"),
        ("cp /tmp/x a", "a"),
        ("cp -r /tmp/x /tmp/y src/", "src/x src/y"),
        ("mv a /tmp/x", "a"),
        ("install -m 644 /tmp/x a", "a"),
        ("ln -s /tmp/x a", "a"),
        ("dd if=/dev/zero of=a", "a"),
        ("rm -rf a b", "a b"),
        ("rm -- -a", "-a"),
        ("touch -d yesterday a", "a"),
        ("truncate -s 0 a", "a"),
        ("sort -o a b", "a"),
        ("patch -p1 < /tmp/fix.diff", "?"),
        ("patch a /tmp/fix.diff", "a"),
        ("git apply /tmp/fix.diff", "?"),
        ("git apply <<'EOF'\n--- a/src/a\n+++ b/src/a\n@@ -1 +1 @@\n-x\n+y\nEOF", "src/a"),
        ("git mv a b", "a b"),
        ("git checkout HEAD~1 -- a", "a"),
        ("curl -sSLo a https://example.com", "a"),
        ("curl -O https://example.com/a", "?"),
        ("wget -q -O a https://example.com", "a"),
        ("rsync -a /tmp/x/ src/", "src"),
        ("tar xzf /tmp/x.tgz -C src", "src/?"),
        ("unzip /tmp/x.zip", "?"),
        ("npx prettier --write src/a.ts", "src/a.ts"),
        ("eslint --fix src", "src"),
        ("cargo fmt", "?"),
        ("python3 -m black a.py", "a.py"),
        ("uv run ruff format", "?"),
        ("gofmt -w a.go", "a.go"),
        ("sudo -u me env A=1 timeout 5 /bin/rm a", "a"),
        ("find src -name '*.ts' -exec sed -i s/x/y/ {} +", "src/?"),
        ("find . -name '*.orig' -delete", "?"),
        ("grep -rl x src | xargs sed -i s/x/y/", "?"),
        ("for f in src/*.ts; do sed -i s/x/y/ \"$f\"; done", "src/*.ts"),
        ("ls | while read -r f; do rm \"$f\"; done", "?"),
    ]);
}

#[test]
fn scripts() {
    check(&[
        ("python -c 'open(\"a\", \"w\").write(\"x\")'", "a"),
        ("python3.12 -c \"open('a', mode='ab')\"", "a"),
        ("python3 - <<'EOF'\n# it's one edit\np = Path('src/a')\np.write_text(p.read_text() + 'x')\nEOF", "src/a"),
        ("python -c \"import pathlib; pathlib.Path('a').write_text('x')\"", "a"),
        ("node -e 'require(\"fs\").writeFileSync(\"a\", \"x\")'", "a"),
        ("node -e 'const f = `a`; fs.promises.writeFile(f, \"x\")'", "a"),
        ("ruby -e 'File.write(\"a\", \"x\")'", "a"),
        ("perl -e 'open(my $f, \">\", \"a\"); open(G, \">>b\")'", "a b"),
        ("php -r 'file_put_contents(\"a\", \"x\");'", "a"),
        ("bash -lc 'cd src && echo x > a'", "src/a"),
        ("sh <<EOF\necho x > a\nEOF", "a"),
        ("echo 'touch a' | sh", "a"),
        ("eval 'echo x > a'", "a"),
        ("sh /tmp/edit.sh a", "a"),
        ("/tmp/edit.sh a", "a"),
        ("python /tmp/edit.py", "src/a.py"),
        ("cat > /tmp/new.js <<'EOF'\nfs.writeFileSync('a', '')\nEOF\nnode /tmp/new.js", "a"),
    ]);
}

#[test]
fn targets_follow_the_shell() {
    check(&[
        ("cd src && echo x > a", "src/a"),
        ("cd /tmp && echo x > a", ""),
        ("cd /tmp; cd ~/shop/src; touch ../a", "a"),
        ("cd /tmp && cd - && touch a", "a"),
        ("cd && touch a shop/b", "b"),
        ("(cd /tmp; touch a); touch b", "b"),
        ("cd /tmp | cat; touch a", "a"),
        ("pushd /tmp; touch a; popd; touch b", "b"),
        ("cd \"$(mktemp -d)\" && touch a", ""),
        ("echo x > ~/a", ""),
        ("echo x > ~/shop/a", "a"),
        ("echo x > '~'/a", "~/a"),
        ("echo x > $HOME/shop/a", "a"),
        ("echo x > \"${TMPDIR}/a\"", ""),
        ("echo x > ${OUT:-a}", "a"),
        ("echo x > $UNKNOWN", ""),
        ("echo x > src/$UNKNOWN.ts", "src/?.ts"),
        ("echo x > \"$(pwd)/a\"", "a"),
        ("F=src/a; echo x > $F", "src/a"),
        ("export D=/tmp; touch $D/a", ""),
        ("cp -t src /tmp/x", "src/x"),
        ("cp -t /tmp a", ""),
        ("mv --target-directory=src /tmp/x", "src/x"),
        ("git -C /tmp/other apply fix.diff", ""),
        ("echo x > ../shopping/a", ""),
        ("find /tmp -name x | xargs rm", ""),
    ]);
}

#[test]
fn reads_and_test_runs_go_through() {
    let harmless = [
        "cat a | grep -n x | head",
        "npm test 2>&1 | tail -20",
        "cargo test >/dev/null 2>/dev/stderr",
        "python -m pytest -q tests > /tmp/log",
        "node --test",
        "echo x >&2",
        "wc -l < a",
        "echo 'a > b'",
        "git commit -m \"a > b, c -> d, <a@b>\"",
        "grep -E 'Type<T>|=>|>=' a",
        "cat <<EOF\na > b\nrm c\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDon't send a > b\nEOF\n)\"",
        "[[ a > b ]] && (( 2 > 1 ))",
        "ls # > a",
        "npm install a b",
        "pip install a b",
        "node -e 'process.stdout.write(\"x\")'",
        "python -c 'import sys; sys.stdout.write(\"x\"); open(\"a\").read(); open(\"b\", \"rb\")'",
        "python -c 'print(\"open(\\\"a\\\", \\\"w\\\")\")'",
        "sed -n 1,5p a",
        "sed -e 's/-i/x/' a",
        "perl -Mstrict -ne 'print if /x/' a",
        "awk '$1 > \"m\" {print \"a > b\"}' a",
        "cp a /tmp/a",
        "rsync -a src/ host:backup/",
        "rsync -an /tmp/x/ src/",
        "curl -s https://example.com -o -",
        "wget -qO- https://example.com",
        "tar tzf a.tgz",
        "git apply --check fix.diff",
        "patch --dry-run -p1 < fix.diff",
        "git checkout -b topic && git add -A && git restore --staged a",
        "cargo fmt -- --check",
        "prettier --check src",
        "mkdir -p src/new",
        "command -v rm",
        "./scripts/unknown.sh",
        "spar propose --session s --file src/a <<'EOF'\nfs.writeFileSync('a', b > c)\nEOF",
        "echo 'unclosed > a",
        "f() { f; f; }; f",
    ];
    check(&harmless.map(|command| (command, "")));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn quoted_text_is_never_a_write_and_hides_none(text in "[ a-c>|&;$`()\"\\\\\n<é#]{0,24}") {
        prop_assert_eq!(in_shop(&format!("echo '{text}' > out")), "out");
        prop_assert_eq!(in_shop(&format!("cat <<'END' > out\n{text}\nEND\n")), "out");
    }

    #[test]
    fn any_script_names_only_its_own_text(code in "(open|write|[(),=.'\"`\\\\ \n#é]|w|a){0,24}") {
        prop_assert!(super::scripts::written_by(&code).iter().all(|file| code.contains(file)));
    }
}
