TOOL_OBJECTS += $(call objects_of,$(call files_under,viewer,*.c))
