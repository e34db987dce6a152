use napi_derive::napi;
use std::sync::Arc;

/// Cancels a running job and reads its progress.
#[napi]
#[derive(Default)]
pub struct Control(pub(crate) Arc<coppice_core::Control>);

#[napi]
impl Control {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }

    #[napi(getter)]
    pub fn entries(&self) -> i64 {
        self.0.entries().cast_signed()
    }

    #[napi(getter)]
    pub fn bytes(&self) -> i64 {
        self.0.bytes().cast_signed()
    }
}
