//! The globals that a script sees.

use rquickjs::context::intrinsic::{Eval, Json, MapSet, Promise, RegExp};
use rquickjs::{Context, Result, Runtime};

/// Dates, timing, weak references, proxies and buffers are never created. QuickJS needs `Eval`
/// to compile the module and `Promise` to evaluate it.
type Intrinsics = (Eval, Json, MapSet, Promise, RegExp);

/// Each of the four kinds of function has a constructor that compiles text, and only its
/// prototype leads there.
const LOCKDOWN: &str = "
    for (const kind of [() => {}, async () => {}, function* () {}, async function* () {}])
        delete Object.getPrototypeOf(kind).constructor;
    delete globalThis.Function;
    delete globalThis.eval;
    delete globalThis.queueMicrotask;
    delete Math.random;
";

pub fn create(runtime: &Runtime) -> Result<Context> {
    let context = Context::custom::<Intrinsics>(runtime)?;
    context.with(|ctx| ctx.eval::<(), _>(LOCKDOWN))?;
    Ok(context)
}
