DEBIAN_BUILD += libglib2.0-dev
TOOL_MODULES += glib-2.0
TOOL_OBJECTS += $(call objects_of,$(call files_under,table,*.c))
