#!/usr/bin/env bats
# The patterns of V8, in real snapshots. Each has many leaks, and each leak a holder of its own.
load common
load doctor
load ../support/heaps/common

# grows SCRIPT [GROUP]
grows() {
    node "$REPO/tests/support/doctor/$1" "${@:2}"
    list_places {1,2}.heapsnapshot
}

@test "listeners, timers, promises and streams are told apart" {
    grows node_leaks.js waiting
    diff - places.txt <<'END'
abort-listener: the variable stop
backpressure: the variable slow
listener: the variable replies
pending-promise: the variable shutdown
promise-chain: global.begin
timer: the timers that call the function expire
unread-stream: the variable feed
unread-stream: the variable unread
unsettled-promise: the variable calls
END
}

@test "what makes a small item heavy is named" {
    grows node_leaks.js heavy
    diff - places.txt <<'END'
array-buffers: the variable headers
async-local-storage: the timers that call the function poll
error-stack: the variable warnings
lost-keys: the variable compiled
shared-context: the variable tasks
sliced-string: the variable prefixes
vm-context: the variable plugins
END
    jq -e '.rows[] | select(.pattern == "shared-context") | .cause | test("function status.*variable upload")' leaks.json
}

@test "any other leak is told by the container that grows" {
    grows node_leaks.js containers
    diff - places.txt <<'END'
chain: the variable history
chain: the variable send, and then each closure's variable wrapped
empty-entries: the variable rooms
empty-slots: the variable slots
list: a local variable of the function collect
list: the variable byTopic
map: the variable byName
map: the variable peers
map: the variable sessions
prototype: parts, on the prototype of the function View
set: the variable seen
END
}

@test "what waits, and for what, is named" {
    grows node_leaks.js suspended
    diff - places.txt <<'END'
callbacks: the variable hooks
listener: the variable target
pending-promise: the variable ready
pipe: the variable output._events.error
suspended-calls: the variable cursors
timer: the timers that the function retry awaits
unread-events: the variable messages
unread-stream: the variable source
END
}

@test "wrappers, weak containers and closed items are named" {
    grows node_leaks.js wrapped
    diff - places.txt <<'END'
chain: the variable handler
chain: the variable model
chain: the variable scope
dead-weak-refs: the variable watched
finalization-registry: the variable registry
growing-string: the variable output
set: the variable connections
weak-map: the variable owners
END
    said_of handler 'bind'
    said_of model 'Proxy'
    said_of 'variable scope' 'prototype'
    said_of connections 'already closed: the field state says so in 32 of 32'
}

@test "a page's detached elements are blamed on the variable or the listener that keeps them" {
    command -v chromium >/dev/null || skip "no chromium"
    grows page_leaks.js
    diff - places.txt <<'END'
detached-dom: the variable rows
listener: the event listeners that call the function onResize
END
}
