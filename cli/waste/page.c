/* The report as one HTML page that can be mailed: it has no script, and fetches nothing. */
#include "study.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<title>Stranded GPU hours</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;\n"
    "       max-width: 46em; margin: 1.5em auto; padding: 0 1em; print-color-adjust: exact }\n"
    "h2 { font-size: 1.15em; margin: 1.5em 0 .4em }\n"
    "table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2em .5em; border-bottom: 1px solid #ddd; text-align: left }\n"
    "td:first-child { overflow-wrap: anywhere }\n"
    ".figure { text-align: right }\n"
    ".month { display: grid; grid-template-columns: 5em 1fr 4em; margin: .25em 0 }\n"
    ".bar { display: flex }\n"
    ".key { display: inline-block; width: .8em; height: .8em; margin-right: .3em }\n"
    ".waited { background: #a3200f } .stranded { background: #f0a04b }\n"
    ".used { background: #3b74a8 } .idle { background: #dde1e5 }\n"
    "</style>\n<h1>Stranded GPU hours</h1>";

void waste_page_start(const char *period, const char *headline, const waste_table *months)
{
    printf("%s\n<p>%s</p>\n<p>%s</p>\n", HEAD, cli_html(period), cli_html(headline));
    puts("<h2>All GPU time, and the part that was stranded</h2>\n"
         "<p><span class=\"key waited\"></span>stranded while jobs waited&emsp;\n"
         "<span class=\"key stranded\"></span>stranded otherwise&emsp;\n"
         "<span class=\"key used\"></span>used&emsp;\n"
         "<span class=\"key idle\"></span>idle</p>");
    GP_EACH (month, *months) {
        const double *seconds = month->seconds;
        double percent =
            (seconds[WASTE_USED] + seconds[WASTE_STRANDED] + seconds[WASTE_IDLE]) / 100;
        printf("<div class=\"month\">%s<div class=\"bar\">"
               "<div class=\"waited\" style=\"width: %.2f%%\"></div>"
               "<div class=\"stranded\" style=\"width: %.2f%%\"></div>"
               "<div class=\"used\" style=\"width: %.2f%%\"></div>"
               "<div class=\"idle\" style=\"flex: 1\"></div>"
               "</div><div class=\"figure\">%.1f%%</div></div>\n",
               month->name, seconds[WASTE_WAITED] / percent,
               (seconds[WASTE_STRANDED] - seconds[WASTE_WAITED]) / percent,
               seconds[WASTE_USED] / percent, seconds[WASTE_STRANDED] / percent);
    }
}

void waste_page_section(const char *heading, const cli_grid *grid, const char *remark)
{
    printf("<h2>%s</h2>\n", cli_html(heading));
    cli_grid_print_html(grid);
    if (remark)
        printf("<p>%s</p>\n", cli_html(remark));
}

void waste_page_end(gp_names assumptions)
{
    puts("<h2>Assumptions</h2>\n<ul>");
    GP_EACH (assumption, assumptions)
        printf("<li>%s</li>\n", cli_html(assumption));
    puts("</ul>\n</html>");
}
