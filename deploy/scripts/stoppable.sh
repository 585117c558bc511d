# Sourced by a script that runs long commands. A container's SIGTERM reaches only the shell, which
# would die and take the command with it before it could clean up.

# Usage: stoppable COMMAND... On SIGTERM the command gets the signal too, and the script ends when
# the command has. A shell runs a trap during `wait`, but not during a command in the foreground.
stoppable() {
  "$@" &
  wait $!
}

stop() {
  kill "${!:-}" 2>/dev/null || true
  wait
  exit "$1"
}
trap 'stop 130' INT
trap 'stop 143' TERM
