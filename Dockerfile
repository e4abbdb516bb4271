FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /wardcast ./cmd/wardcast

# deploy/release builds an image that runs in the same way, with no engine and no Alpine.
# Alpine brings the certificates for outgoing pages. The time zones are inside the program.
FROM alpine:3.22
RUN addgroup -S -g 10001 wardcast && adduser -S -u 10001 -G wardcast wardcast && install -d -o wardcast -g wardcast -m 700 /data
COPY --from=build /wardcast /usr/local/bin/wardcast
USER 10001
VOLUME /data
EXPOSE 8080/tcp
HEALTHCHECK --interval=10s --start-period=1m0s CMD ["wardcast", "ready"]
ENTRYPOINT ["wardcast"]
CMD ["--help"]
