# From the repository's root: docker build --file deploy/Dockerfile --tag paraf:0.1.0 .

FROM node:20-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends make libssl-dev zlib1g-dev pkg-config \
    && rm -rf /var/lib/apt/lists/*
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    PARAF_WEB=on cargo build --release --locked --package paraf \
    && install target/release/paraf /usr/local/bin/paraf

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libssl3 tzdata zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 paraf \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/paraf --shell /usr/sbin/nologin paraf \
    && install --directory --owner 10001 --group 10001 --mode 0700 /var/lib/paraf
COPY --from=build /usr/local/bin/paraf /usr/local/bin/paraf
USER 10001:10001
WORKDIR /var/lib/paraf
# The signing key, the latest checkpoint and, without PostgreSQL, the database.
VOLUME /var/lib/paraf
ENV PARAF_LISTEN=0.0.0.0:8080 \
    PARAF_AUDIT_DIR=/var/lib/paraf/audit \
    PARAF_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["paraf"]
CMD ["serve"]
