//! What process instances have done, read from their journals.
