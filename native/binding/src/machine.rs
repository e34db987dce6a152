use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

/// Null where the system has none.
#[napi(catch_unwind)]
pub fn machine_id() -> Option<Buffer> {
    coppice_core::machine::id().map(Into::into)
}

/// Null where the system has no id.
#[napi(catch_unwind)]
pub fn machine_alias() -> Option<String> {
    coppice_core::machine::alias()
}
