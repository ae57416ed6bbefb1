#!/bin/sh
# Usage: fetch-miniaudio.sh DIRECTORY
#
# Copies miniaudio.h from Debian's libminiaudio-dev to DIRECTORY, without root and without changing
# the system. Debian 12 lacks that package, so there it comes from the same mirror's Debian 13,
# whose signature apt verifies.
set -eu

mkdir -p "$1"
work=$(mktemp -d "$1/download.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

if ! apt-get download libminiaudio-dev; then
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | head -n 1)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
  mkdir -p lists/partial
  cat >apt.conf <<EOF
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$work/lists";
Dir::Cache "$work";
#clear APT::Update;
EOF
  apt-get -c apt.conf update
  apt-get -c apt.conf download libminiaudio-dev
fi
dpkg-deb -x libminiaudio-dev_*.deb package
mv package/usr/include/miniaudio.h ..
