//! What scripts can and cannot do.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use spor_gates::{Sandbox, ScriptError};

fn call(code: &str) -> Result<Option<Value>, ScriptError> {
    Sandbox::default().call(code, "f", &[])
}

fn run(body: &str) -> Result<Value, ScriptError> {
    call(&format!("export function f() {{ {body} }}")).map(|result| result.expect("f is exported"))
}

#[test]
fn every_form_of_export_is_called_with_its_arguments() {
    let code = "
        const sum = (a, { b }) => a + b;
        export function declared(a, rest) { return sum(a, rest); }
        export const constant = sum;
        export let variable = sum;
        export const limit = 3;";
    let call = |export| Sandbox::default().call(code, export, &[json!(1), json!({"b": 2})]);
    for export in ["declared", "constant", "variable"] {
        assert_eq!(call(export), Ok(Some(json!(3))));
    }
    for missing in ["sum", "toString"] {
        assert_eq!(call(missing), Ok(None));
    }
    assert_eq!(call("limit"), Err(ScriptError::NotAFunction("limit".into())));
}

#[test]
fn the_ordinary_language_is_there() {
    let body = r"
        class Refusal extends Error { constructor() { super(); this.name = 'Refusal'; } }
        const depth = (n) => n && 1 + depth(n - 1);
        const words = new Set('b a b'.match(/\w/g));
        return [[...words].toSorted(), JSON.parse('[2]'), new Refusal().name, depth(100)];";
    assert_eq!(run(body), Ok(json!([["a", "b"], [2], "Refusal", 100])));
}

#[test]
fn a_new_quickjs_cannot_add_a_global_unnoticed() {
    let expected = "AggregateError Array AsyncDisposableStack BigInt Boolean DisposableStack Error \
        EvalError Infinity InternalError Iterator JSON Map Math NaN Number Object Promise \
        RangeError ReferenceError Reflect RegExp Set String SuppressedError Symbol SyntaxError \
        TypeError URIError WeakMap WeakSet decodeURI decodeURIComponent encodeURI \
        encodeURIComponent escape globalThis isFinite isNaN parseFloat parseInt undefined unescape";
    let names = run("return Object.getOwnPropertyNames(globalThis).sort().join(' ');");
    assert_eq!(names, Ok(json!(expected)));
    assert_eq!(run("return typeof Math.random;"), Ok(json!("undefined")));
}

#[test]
fn no_property_or_prototype_leads_to_a_function_constructor() {
    let body = "
        const seen = new Set([
            globalThis, () => {}, async () => {}, (function* () {})(), (async function* () {})(),
        ]);
        for (const value of seen) {
            if (Object(value) !== value) continue;
            seen.add(Object.getPrototypeOf(value));
            for (const key of Reflect.ownKeys(value)) {
                const property = Object.getOwnPropertyDescriptor(value, key);
                seen.add(property.value).add(property.get).add(property.set);
            }
        }
        const names = [...seen].filter((v) => typeof v === 'function').map((v) => v.name);
        return names.filter((name) => /Function$|^eval$|^Array$/.test(name));";
    // `Array` shows that the walk got somewhere.
    let found = run(body).unwrap();
    assert_eq!(found, json!(["Array"]));
}

#[test]
fn nothing_can_be_imported_or_awaited() {
    let error = call("import * as os from 'os'; export const f = () => 1;").unwrap_err();
    assert!(error.to_string().contains("'os'"), "{error}");
    assert_eq!(run("return import('os');"), Err(ScriptError::Promise));
    assert_eq!(call("export async function f() {}"), Err(ScriptError::Promise));
    assert_eq!(call("await 1; export const f = () => 1;"), Err(ScriptError::Promise));
}

#[test]
fn no_state_survives_a_call() {
    let code = "let calls = 0;
        export function f() {
            globalThis.seen = (globalThis.seen ?? 0) + 1;
            Array.prototype.seen = ([].seen ?? 0) + 1;
            return [++calls, seen, [].seen];
        }";
    let sandbox = Sandbox::default();
    let check = || assert_eq!(sandbox.call(code, "f", &[]), Ok(Some(json!([1, 1, 1]))));
    check();
    std::thread::scope(|scope| {
        scope.spawn(check);
        check();
    });
}

#[test]
fn errors_are_one_line_in_the_scripts_own_words() {
    for (body, message) in [
        ("throw new Error('needs\\nan owner');", "needs an owner"),
        ("throw 'no';", "no"),
        ("throw { code: 7 };", r#"{"code":7}"#),
        ("throw new Error('cut ' + '😀'[0]);", "cut \u{fffd}"),
        ("throw undefined;", "an exception without a message"),
        ("undeclared = 1;", "undeclared is not defined"),
        ("\n\n1 +* 2", "syntax error: unexpected token in expression: '*' (line 3)"),
    ] {
        assert_eq!(run(body).unwrap_err().to_string(), message);
    }
    assert_eq!(run("throw 'é'.repeat(9000);").unwrap_err().to_string().chars().count(), 501);
    assert_eq!(call("throw new Error('early');"), Err(ScriptError::Thrown("early".into())));
}

#[test]
fn runaway_scripts_meet_a_limit() {
    for (body, limit) in [
        ("for (;;) try { for (;;); } catch {}", ScriptError::TimeLimit),
        ("/(a+)+$/.test('a'.repeat(60) + 'b');", ScriptError::TimeLimit),
        ("return { toJSON() { for (;;); } };", ScriptError::TimeLimit),
        ("throw { get message() { for (;;); } };", ScriptError::TimeLimit),
        ("return 'x'.repeat(2 ** 28);", ScriptError::MemoryLimit),
        ("f();", ScriptError::StackLimit),
        ("JSON.parse('['.repeat(1e5));", ScriptError::StackLimit),
        ("return Array(9).fill('x'.repeat(2 ** 20));", ScriptError::ResultLimit),
    ] {
        assert_eq!(run(body), Err(limit), "{body}");
    }
    assert_eq!(call("for (;;);"), Err(ScriptError::TimeLimit));
}

#[test]
fn results_are_what_json_can_hold() {
    assert_eq!(run(""), Ok(Value::Null));
    assert_eq!(run("return { a: NaN, b: undefined };"), Ok(json!({"a": null})));
    assert_eq!(run(r"return '😀'[0] + '\\ud83d';"), Ok(json!("\u{fffd}\\ud83d")));
    for body in ["return f;", "return Symbol();", "return 1n;", "let a = []; a[0] = a; return a;"] {
        assert!(matches!(run(body), Err(ScriptError::NotJson(_))), "{body}");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        (0.001..0.999).prop_map(|fraction: f64| Value::from(fraction)),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_passes_through_unchanged(value in any_json()) {
        let args = [value.clone()];
        let result = Sandbox::default().call("export const f = (x) => x;", "f", &args);
        prop_assert_eq!(result, Ok(Some(value)));
    }
}
