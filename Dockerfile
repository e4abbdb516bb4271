FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /wardcast ./cmd/wardcast

# Alpine brings the certificates for outgoing pages, and wget for the health check.
FROM alpine:3.22
RUN adduser -S -u 10001 wardcast && install -d -o wardcast -m 700 /data
COPY --from=build /wardcast /usr/local/bin/wardcast
USER wardcast
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=1m CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["wardcast"]
CMD ["--help"]
