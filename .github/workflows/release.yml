# A version tag makes a draft release. Started by hand, this only builds and tests.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

# Builds keep the release profile of Cargo.toml, unoptimised dependencies included, so that what
# ships is what the tests and benchmarks ran.
env:
  RUSTUP_TOOLCHAIN: "1.95"
  # The oldest that the abi3 wheel supports.
  PYTHON_VERSION: "3.11"

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      version: ${{ steps.read.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against Cargo.toml
        id: read
        run: |
          version=$(python3 -c 'import tomllib; print(tomllib.load(open("Cargo.toml", "rb"))["workspace"]["package"]["version"])')
          if [[ $GITHUB_REF_TYPE == tag && $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml has version $version."
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"

  binary:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linked against glibc 2.28, so that it runs on clusters with an old system.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "almalinux:8" }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 120
    env:
      TARGET: ${{ matrix.target }}
      NAME: ferulic-${{ needs.version.outputs.version }}-${{ matrix.target }}
      CARGO_PROFILE_RELEASE_STRIP: symbols
      # Needs no Visual C++ runtime, and gives the main thread the 8 MiB of stack that it has
      # elsewhere: unoptimised code has large frames.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static -C link-arg=/STACK:8388608
    steps:
      - if: matrix.container
        run: dnf install --assumeyes gcc git-core gzip tar
      # Presets and templates are compiled in, and must be the same bytes everywhere.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - run: cargo build --release --locked --package ferulic --target "$TARGET"
      - name: Archive with the licences and completions
        run: |
          program=target/$TARGET/release/ferulic
          [[ $RUNNER_OS != Windows ]] || program+=.exe
          mkdir -p dist "$NAME/completions"
          cp "$program" LICENSE-APACHE LICENSE-MIT "$NAME"
          "$program" completions bash >"$NAME/completions/ferulic.bash"
          "$program" completions zsh >"$NAME/completions/_ferulic"
          "$program" completions fish >"$NAME/completions/ferulic.fish"
          "$program" completions powershell >"$NAME/completions/_ferulic.ps1"
          "$program" completions elvish >"$NAME/completions/ferulic.elv"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - name: Run the demo from the archive
        run: |
          dist=$PWD/dist
          cd "$(mktemp -d)"
          if [[ $RUNNER_OS == Windows ]]; then
            7z x "$dist/$NAME.zip"
          else
            tar -xzf "$dist/$NAME.tar.gz"
          fi
          for script in "$NAME"/completions/*; do test -s "$script"; done
          "$NAME/ferulic" --version
          "$NAME/ferulic" demo
          test -s ferulic-demo-report.html
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  wheel:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.PYTHON_VERSION }}
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          # On Linux it builds in a container with an old glibc, as clusters have.
          manylinux: "2_28"
          args: --release --strip --out dist
      - name: Install the wheel and fit a model
        run: |
          python -m pip install dist/*-abi3-*.whl
          cd "$(mktemp -d)"
          python - <<'PYTHON'
          import ferulic
          import numpy as np

          labels = np.arange(200) % 2
          features = np.random.default_rng(0).random((200, 32), dtype=np.float32)
          features[:, 0] += 5 * labels
          model = ferulic.SpectralClassifier().fit(features, labels)
          assert model.score(features, labels) > 0.9
          PYTHON
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ env.PYTHON_VERSION }}
      - uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - run: pipx run maturin sdist --out dist
      # Only a build shows that no file is missing.
      - name: Install from the sdist and import it
        run: |
          python -m pip install dist/*.tar.gz
          cd "$(mktemp -d)"
          python -c 'import ferulic; print(ferulic.__version__)'
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: [binary, wheel, sdist]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Attach everything to a draft release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          # A second run refills its draft, but never changes a published release.
          case $(gh release view "$TAG" --json isDraft --jq .isDraft || true) in
            true) gh release upload "$TAG" --clobber ./* ;;
            false) echo "::error::$TAG is already published."; exit 1 ;;
            *) gh release create "$TAG" --draft --verify-tag --generate-notes --title "Ferulic ${TAG#v}" ./* ;;
          esac
