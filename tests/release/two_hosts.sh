#!/usr/bin/env bash
# Runs the script $1 on the first of two hosts, 10.0.0.1 and 10.0.0.2. They are network namespaces
# joined by a veth pair, and nothing is reachable from outside them. It needs root and iproute2.
set -euo pipefail
temp_directory=$(mktemp -d)
host_a=rbfbook-a-$$
host_b=rbfbook-b-$$
remove_hosts() {
  for host in "$host_a" "$host_b"; do
    ip netns pids "$host" | xargs -r kill -9 || true
    ip netns delete "$host"
  done
  rm -r "$temp_directory"
}
ip netns add "$host_a" && ip netns add "$host_b" && trap remove_hosts EXIT
ip link add veth0 netns "$host_a" type veth peer name veth0 netns "$host_b"
host_index=1
for host in "$host_a" "$host_b"; do
  ip -n "$host" address add "10.0.0.$((host_index++))/24" dev veth0
  ip -n "$host" link set veth0 up
  ip -n "$host" link set lo up
done

# A host name of its own makes MPI treat a host as remote.
cat > "$temp_directory/ssh" <<SCRIPT
#!/usr/bin/env bash
while [[ \$1 == -* ]]; do shift; done
[ "\$1" = 10.0.0.1 ] && host=$host_a || host=$host_b
shift
exec ip netns exec \$host unshare --uts sh -c "hostname \$host; \$*"
SCRIPT
chmod +x "$temp_directory/ssh"

# A site's own configuration: its ssh command, and the network interface between its hosts
export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$temp_directory/ssh HYDRA_IFACE=veth0
export UCX_TLS=tcp,self UCX_NET_DEVICES=veth0 FI_PROVIDER=tcp
ip netns exec "$host_a" bash -e "$1" < /dev/null
