FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /image/usr/local/bin/searchd ./cmd/searchd
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /image/tmp \
 && install -d -o 65532 -g 65532 /image/var/lib/searchd /image/var/cache/searchd

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/local/bin
ENV SEARCH_LISTEN=0.0.0.0:8080
ENV SEARCH_CACHE_DIR=/var/cache/searchd/bucket
ENV XDG_CACHE_HOME=/var/cache/searchd
# The storage is ./data, unless SEARCH_STORAGE names a bucket.
WORKDIR /var/lib/searchd
VOLUME ["/var/lib/searchd", "/var/cache/searchd"]
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/searchd"]
CMD ["serve"]
