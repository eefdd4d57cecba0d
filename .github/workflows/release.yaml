# Publishes a version: git tag v1.2.3 && git push origin v1.2.3
name: Release

on:
  push:
    tags: ['v[0-9]*']

# Each job names its own. The one that runs npm's packages can write nothing.
permissions: {}

defaults:
  run:
    shell: bash

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      image: ${{ steps.package.outputs.image }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci --ignore-scripts
      - id: package
        name: Check the tag, and package the chart, the manifest and the plugin
        run: |
          image=$(.github/package "$GITHUB_REF_NAME" "ghcr.io/$GITHUB_REPOSITORY" "$RUNNER_TEMP/release")
          echo "image=$image" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: ${{ runner.temp }}/release
          if-no-files-found: error

  # Each architecture builds on its own kind of machine, so the addon is compiled and loaded without emulation.
  build:
    needs: package
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ needs.package.outputs.image }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build the image, and run it
        run: |
          docker build --tag "$IMAGE" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
          test "v$(docker run --rm --network none "$IMAGE" --version)" = "$GITHUB_REF_NAME"
      - name: Push it
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$IMAGE"

  publish:
    needs: [package, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ needs.package.outputs.image }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - name: Give both images one tag, and make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE" "$IMAGE-amd64" "$IMAGE-arm64"
          gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --verify-tag \
            --title "pathprobe ${GITHUB_REF_NAME#v}" --notes "The image is \`$IMAGE\`, for amd64 and arm64."
