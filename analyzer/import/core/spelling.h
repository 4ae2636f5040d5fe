/* Turns the names that the runtime's reader gives into those that a programmer would write. Each
 * function returns a new string. */
#pragma once

/* "List`1[[Key, Shop]][]" becomes "List<Key>[]". The result is NULL for the library's stand-in for
 * a name that it cannot find. */
char *clr_spell_type(const char *name);

/* "Cache`1[[Key, Shop]].Add(Int32)" becomes "Cache<Key>.Add". */
char *clr_spell_method(const char *signature);

/* "<Total>k__BackingField" becomes "Total". */
char *clr_spell_field(const char *name);
