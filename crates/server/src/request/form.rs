//! Multipart forms, as both APIs read them.

use axum::extract::Multipart;
use axum::extract::multipart::{Field, MultipartError, MultipartRejection};
use paraf_engine::{Code, Error};

use crate::request::unreadable;

const MOST_PARTS: usize = 10_000;

/// What a route takes, so that a body which is no form fails in its own API's way.
pub(crate) type Offered = Result<Multipart, MultipartRejection>;

pub(crate) struct Form {
    parts: Multipart,
    read: usize,
}

impl Form {
    pub fn open(offered: Offered) -> Result<Self, Error> {
        let expected = |_| Code::InvalidRequest.because("send multipart/form-data, as `curl -F file=@NAME` does");
        Ok(Self { parts: offered.map_err(expected)?, read: 0 })
    }

    pub async fn next_part(&mut self) -> Result<Option<Field<'_>>, Error> {
        self.read += 1;
        match self.parts.next_field().await.map_err(broken)? {
            Some(_) if self.read > MOST_PARTS => {
                Err(Code::TooLarge.because(format!("a form may have {MOST_PARTS} files and fields")))
            }
            part => Ok(part),
        }
    }
}

pub(crate) fn broken(error: MultipartError) -> Error {
    unreadable(error.status(), error.body_text())
}
