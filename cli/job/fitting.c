/* Chooses where a subcommand's cluster comes from, and fits its policy to that. */
#include "fitting.h"

#include "policy/config/date.h"

cli_status cli_policy_fit(const cli_call *call, bool must_ask, cli_site *site, gp_policy *policy)
{
    const char *date = cli_flag_value(call, "--date");
    if (date && !gp_read_date(date, false, &site->engine.now))
        return cli_wrong_call(call, "'%s' is not a date, such as 2030-01-31 or 2030-01-31T08:00",
                              GP_ESCAPED(date));
    const char *facts = cli_flag_value(call, "--facts");
    cli_status status = CLI_GOOD;
    if (!site->cluster && facts)
        status = cli_site_load(site, facts);
    else if (!site->cluster && (must_ask || cli_flag_value(call, "--cluster")))
        cli_site_ask(site);
    if (status == CLI_GOOD)
        cli_site_apply(site, policy);
    return status;
}

void cli_site_print_warnings(const cli_site *site)
{
    for (size_t i = 0; i < site->warnings.count; i++)
        cli_warning("%s", site->warnings.items[i]);
}
