# shellcheck shell=bash
# Network plugins that fail new pods. `fault` sources this.

# failing_plugin NODE CONDITION MESSAGE: one more plugin in the node's chain. It fails wherever the shell condition holds,
# which may wait for as long as the file $staged exists. A pod then meets it.
failing_plugin() {
  only_in bridge
  chain_plugin "$1" "if $2; then echo '{\"cniVersion\": \"0.4.0\", \"code\": 100, \"msg\": \"$3\"}'; exit 1; fi"
  if [[ $state == off ]]; then kubectl -n default wait --for=condition=Ready "pod/$name" --timeout=90s; fi
  web "$name" "$1" 80 8080
}

case $name in
  plugin-fails-add-and-del) # as with an expired token
    failing_plugin w1 true 'error getting ClusterInformation: connection is unauthorized: Unauthorized' ;;
  plugin-hangs-60s | plugin-hangs-130s)
    failing_plugin w1 "[[ \$CNI_COMMAND == ADD ]] && for _ in {1..${name//[^0-9]/}}; do [[ -e \$staged ]] && sleep 1; done" \
      'the daemon gave no answer' ;;
  pod-names-missing-network)
    failing_plugin w1 "[[ \$CNI_COMMAND == ADD && \$CNI_ARGS == *K8S_POD_NAME=$name* ]]" \
      'Multus: cannot find a network-attachment-definition (blue) in namespace (default)' ;;
esac
