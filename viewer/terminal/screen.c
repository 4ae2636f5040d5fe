#include "viewer/terminal/screen.h"

#include <curses.h>
#include <locale.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "table/format.h"
#include "viewer/output/text.h"

enum { LABEL_WIDTH = 6, BAR_TEXT_WIDTH = 36, CHART_HEIGHT = 4, LINES_FOR_CHART = 24 };

struct screen {
    SCREEN *terminal;
    int row; /* the next to draw on */
};

/* What screen_abandon needs, since it cannot call curses. */
static struct termios modes_before;
static char *_Atomic farewell;

static const char *capability(const char *name)
{
    const char *text = tigetstr(name);
    return text ? text : "";
}

struct screen *screen_open(GError **error)
{
    /* All that is printed is UTF-8, also under LC_ALL=C or a locale that is not installed. */
    setlocale(LC_CTYPE, "C.UTF-8");
    tcgetattr(STDOUT_FILENO, &modes_before);
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (terminal && !*capability("cup")) {
        endwin();
        g_clear_pointer(&terminal, delscreen);
    }
    if (!terminal) {
        const char *name = g_getenv("TERM");
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot draw on a terminal of the type TERM=%s", name ? name : "");
        return NULL;
    }
    farewell = g_strconcat(capability("sgr0"), capability("cnorm"), capability("rmcup"),
                           capability("rmkx"), "\r", NULL);
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    curs_set(0);

    struct screen *screen = g_new0(struct screen, 1);
    screen->terminal = terminal;
    return screen;
}

void screen_close(struct screen *screen)
{
    g_free(atomic_exchange(&farewell, NULL));
    endwin();
    delscreen(screen->terminal);
    g_free(screen);
}

void screen_abandon(void)
{
    const char *text = atomic_exchange(&farewell, NULL);
    if (text && write(STDOUT_FILENO, text, strlen(text)) >= 0)
        tcsetattr(STDOUT_FILENO, TCSANOW, &modes_before);
}

int screen_key(struct screen *screen G_GNUC_UNUSED)
{
    int key = getch();
    return key == ERR ? SCREEN_NO_KEY : key;
}

/* The last row is the footer's. */
static int rows_left(const struct screen *screen)
{
    return LINES - 1 - screen->row;
}

/* Cuts the text off at the edge, where curses would wrap it. */
static void put(int row, int column, attr_t look, const char *text)
{
    g_autoptr(GString) visible = g_string_new(NULL);

    format_append_visible(visible, text);
    attrset(look);
    mvaddnstr(row, column, visible->str,
              (int)format_bytes_within(visible->str, MAX(COLS - column, 0)));
    attrset(A_NORMAL);
}

static void put_line(struct screen *screen, attr_t look, const char *text)
{
    if (rows_left(screen) > 0)
        put(screen->row++, 0, look, text);
}

static void put_band(int row, const char *text)
{
    mvhline(row, 0, ' ' | A_REVERSE, COLS);
    put(row, 0, A_REVERSE, text);
}

static void draw_bar(struct screen *screen, const struct screen_bar *bar)
{
    int start = LABEL_WIDTH + BAR_TEXT_WIDTH, columns_left = MAX(COLS - start, 0);
    if (rows_left(screen) <= 0)
        return;
    put(screen->row, 0, A_BOLD, bar->label);
    put(screen->row, LABEL_WIDTH, A_NORMAL, bar->text);
    mvhline(screen->row, start, '.' | A_DIM, (int)ceil(columns_left * bar->faint_share));
    mvhline(screen->row++, start, '#', (int)ceil(columns_left * bar->share));
}

static void draw_chart(struct screen *screen, const struct screen_view *view)
{
    size_t count = MIN(view->chart_count, (size_t)COLS);
    const double *values = view->chart_ms + view->chart_count - count;
    double highest = 0;

    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, values[i]);
    if (LINES < LINES_FOR_CHART || highest <= 0)
        return;
    g_autofree char *title =
        g_strdup_printf("%s, up to %s", view->chart_title, format_ms(highest).text);
    screen->row++;
    put_line(screen, A_BOLD, title);
    screen->row += CHART_HEIGHT;
    for (size_t i = 0; i < count; i++) {
        int height = (int)lround(values[i] / highest * CHART_HEIGHT);
        mvvline(screen->row - MAX(height, 1), (int)i, height ? '|' : '.', MAX(height, 1));
    }
}

static void draw_table(struct screen *screen, const struct table *table, int rows)
{
    if (rows < 3 || table->row_count == 0)
        return;
    struct output_style style = { .format = OUTPUT_TEXT, .width = (size_t)COLS };
    struct text_layout *layout = text_layout_new(table, &style, false);
    g_autoptr(GString) text = g_string_new(NULL);

    text_append_head(text, layout, NULL);
    text_append_rows(text, layout);
    text_layout_free(layout);
    g_auto(GStrv) texts = g_strsplit(g_strchomp(text->str), "\n", -1);
    screen->row++;
    for (int i = 0; texts[i] && i < rows - 1; i++)
        put_line(screen, i == 0 ? A_BOLD : A_NORMAL, texts[i]);
}

void screen_draw(struct screen *screen, const struct screen_view *view)
{
    int tables = 0;

    erase();
    put_band(0, view->title);
    screen->row = 1;
    for (const char *const *line = view->lines; *line; line++)
        put_line(screen, A_NORMAL, *line);
    screen->row += view->bar_count > 0;
    for (size_t i = 0; i < view->bar_count; i++)
        draw_bar(screen, &view->bars[i]);
    draw_chart(screen, view);
    while (view->tables[tables])
        tables++;
    for (int i = 0; i < tables; i++)
        draw_table(screen, view->tables[i], rows_left(screen) / (tables - i));
    put_band(LINES - 1, view->footer);
    refresh();
}
