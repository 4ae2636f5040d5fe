# The agent that runs inside Node, which script.c embeds. It names no C library, so that it takes
# whichever one the process has, and it is never built with a sanitizer.

NODE_AGENT := $(BUILD)/tracer/node/agent.node
NODE_AGENT_SOURCES := $(wildcard tracer/node/agent/*.c)

$(NODE_AGENT): $(NODE_AGENT_SOURCES) $(wildcard tracer/node/agent/*.h) tracer/node/protocol.h \
               tracer/node/message.h
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE -I. $(filter-out -pthread,$(OWN_CFLAGS)) -O2 -s -fPIC \
	    -fvisibility=hidden -fno-stack-protector -shared -nostdlib -Wl,-z,max-page-size=65536 \
	    -Wl,-z,noseparate-code,-z,norelro $(NODE_AGENT_SOURCES) -o $@

$(BUILD)/tracer/node/script.o: $(NODE_AGENT) tracer/node/agent/loader.js
$(BUILD)/tracer/node/script.o: private OWN_CPPFLAGS += -Wa,-I$(BUILD)/tracer/node
$(BUILD)/tracer/node/script.o: private override CFLAGS += -fno-lto
