# Build from the repository's root: docker build -f bundle/Dockerfile -t lumics-mcp .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH
ARG VERSION
ARG LATEST_URL
WORKDIR /src
COPY . .
RUN sh bundle/image.sh /image "$TARGETARCH" "$VERSION" "$LATEST_URL"

FROM scratch
COPY --from=build /image/files /
COPY --from=build --chown=65532:65532 /image/writable /
USER 65532:65532
# HTTP still needs LUMICS_TRANSPORT=http and a way to check callers.
ENV LUMICS_CONFIG_DIR=/data LUMICS_HTTP_HOST=0.0.0.0
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["/lumics-mcp"]
