name: Review

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # a change of base is an edit
  merge_group:

permissions: {}

concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # to post the review
    steps:
      # The reviewer comes from the target branch, so that a change is not judged by its own code.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] `$/` would be the code under review
        with:
          # An environment that has to admit every pull request's branch would not protect the key.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
