#!/bin/sh
# Builds a release. The same commit, version and Go give the same bytes. `make dist` runs it.
#
#   dist.sh NFPM DIRECTORY VERSION ARCH...
set -eu
nfpm=$(realpath "$1") out=$(realpath -m "$2") VERSION=$3
shift 3
cd "$(dirname "$0")/.."
umask 022

# Debian, RPM and Helm all take this much, and put the versions in the same order.
if ! echo "$VERSION" | grep -Eqx '(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[a-z][a-z0-9]*(\.[a-z0-9]+)*)?'; then
  echo "Cannot build the version \"$VERSION\": write it as 1.2.3 or 1.2.3-rc.1." >&2
  exit 2
fi
if ! SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}; then
  echo "Outside a Git clone, set SOURCE_DATE_EPOCH to the release's time." >&2
  exit 2
fi
MAINTAINER=${MAINTAINER:-The Howdah project}
export VERSION SOURCE_DATE_EPOCH MAINTAINER LC_ALL=C TZ=UTC

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
release=$work/release
mkdir "$release"

# build ARCH FILE
build() {
  CGO_ENABLED=0 GOOS=linux GOARCH=$1 GOAMD64=v1 GOARM64=v8.0 go build -trimpath -buildvcs=false \
    -ldflags="-s -w -X howdah.dev/howdah/internal/version.release=$VERSION" -o "$2" ./cmd/howdah
}

# archive DIRECTORY NAME
archive() {
  tar -C "$(dirname "$1")" --format=ustar --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
    --mode=u=rwX,go=rX -cf "$work/archive.tar" "$(basename "$1")"
  gzip -n <"$work/archive.tar" >"$release/$2"
}

# lay_out DIRECTORY fills it like /usr, with all but the program.
lay_out() {
  install -D -m 644 -t "$1/lib/systemd/system" deploy/systemd/*.service
  install -D -m 644 -t "$1/share/howdah" deploy/packages/*.env
  install -D -m 644 -t "$1/share/doc/howdah" README.md
  install -D -m 644 -t "$1/share/doc/howdah/docs" docs/*.md
  install -D -m 644 -t "$1/share/doc/howdah/examples" examples/*.yaml
  for file in bash:bash-completion/completions/howdah zsh:zsh/site-functions/_howdah fish:fish/vendor_completions.d/howdah.fish; do
    mkdir -p "$(dirname "$1/share/${file#*:}")"
    "$native" completion "${file%%:*}" >"$1/share/${file#*:}"
  done
}

native_arch=$(go env GOHOSTARCH)
native=$work/howdah
build "$native_arch" "$native"

for ARCH; do
  export ARCH
  name=howdah-$VERSION-linux-$ARCH
  tree=$work/$name
  lay_out "$tree"
  mkdir "$tree/bin"
  if [ "$ARCH" = "$native_arch" ]; then cp "$native" "$tree/bin/howdah"; else build "$ARCH" "$tree/bin/howdah"; fi

  install -D -t "$tree/scripts" deploy/packages/*.sh
  find "$tree" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
  for format in deb rpm; do
    (cd "$tree" && "$nfpm" package --config "$OLDPWD/deploy/packages/nfpm.yaml" --packager $format --target "$release" >/dev/null)
  done
  rm -r "$tree/scripts"

  sed -i 's|/usr/bin/howdah|/usr/local/bin/howdah|' "$tree"/lib/systemd/system/*.service
  archive "$tree" "$name.tar.gz"
done

mkdir "$work/chart"
cp -R deploy/helm/howdah "$work/chart"
sed -i -e "s/^version: .*/version: $VERSION/" -e "s/^appVersion: .*/appVersion: \"$VERSION\"/" "$work/chart/howdah/Chart.yaml"
archive "$work/chart/howdah" "howdah-$VERSION.tgz"

"$native" pack build --all --repository packs --output "$work/store" --bundle store >/dev/null
mv "$work/store/store.bundle.tar.gz" "$release/howdah-store-$VERSION.bundle.tar.gz"

(cd "$release" && sha256sum -- *) >"$work/SHA256SUMS"
mkdir -p "$out"
mv "$release"/* "$work/SHA256SUMS" "$out"
cat "$out/SHA256SUMS"
