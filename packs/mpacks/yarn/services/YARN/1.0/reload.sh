#!/bin/sh
# Written by Howdah. Has the active ResourceManager read its queues, and drain the nodes that
# leave for at most the given seconds. A standby reads both files when it takes over.
set -eu

yarn=$(dirname "$0")/bin/yarn
"$yarn" rmadmin -refreshQueues
"$yarn" rmadmin -refreshNodes -g "$1" -server
