use napi::bindgen_prelude::{AsyncTask, ToNapiValue, TypeName};
use napi::{Env, Task};
use std::panic::{AssertUnwindSafe, catch_unwind};

type Work<T> = Box<dyn FnOnce() -> coppice_core::Result<T> + Send>;

/// Work for Node's thread pool. Name its result with `ts_return_type`.
pub struct Job<T>(Option<Work<T>>);

pub fn spawn<T>(work: impl FnOnce() -> coppice_core::Result<T> + Send + 'static) -> AsyncTask<Job<T>>
where
    T: ToNapiValue + TypeName + Send + 'static,
{
    AsyncTask::new(Job(Some(Box::new(work))))
}

/// The message starts with the code, which is where `errorCode` in TypeScript looks for it.
pub fn to_js(error: coppice_core::Error) -> napi::Error {
    napi::Error::from_reason(format!("{}: {error}", error.code()))
}

impl<T: ToNapiValue + TypeName + Send + 'static> Task for Job<T> {
    type Output = T;
    type JsValue = T;

    fn compute(&mut self) -> napi::Result<T> {
        let work = self.0.take().expect("a task is computed once");
        catch_unwind(AssertUnwindSafe(work))
            .map_err(|_| napi::Error::from_reason("EPANIC: the addon met a fault of its own"))?
            .map_err(to_js)
    }

    fn resolve(&mut self, _env: Env, output: T) -> napi::Result<T> {
        Ok(output)
    }
}
