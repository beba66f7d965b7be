pub(crate) fn router() -> axum::Router<paraf_engine::Engine> {
    axum::Router::new()
}
