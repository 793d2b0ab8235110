FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION=$VERSION && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/ginnel /usr/local/bin/ginnel
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV GINNEL_LISTEN=:8080 GINNEL_ADMIN_LISTEN=:9464 GINNEL_DATA_DIR=/data
EXPOSE 8080 9464
VOLUME /data
ENTRYPOINT ["ginnel"]
CMD ["serve"]
