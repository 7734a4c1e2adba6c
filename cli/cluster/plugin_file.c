/* A plugin cannot be loaded outside slurmctld, whose symbols it needs, so its ELF file is read. */
#include "plugin_file.h"

#include <link.h>
#include <slurm/slurm_version.h>
#include <string.h>

#include "cli/common/output.h"
#include "cluster.h"

static const char *version_text(uint32_t number, gp_arena *arena)
{
    unsigned minor = SLURM_VERSION_MINOR(number);
    return gp_format(arena, "%u.%u%u.%u", SLURM_VERSION_MAJOR(number), minor / 10, minor % 10,
                     SLURM_VERSION_MICRO(number));
}

const char *built_slurm_version(gp_arena *arena)
{
    return version_text(SLURM_VERSION_NUMBER, arena);
}

const char *installed_slurm_version(gp_arena *arena)
{
    gp_span said, name;
    if (SLURM_ASK(arena, &said, "scontrol", "--version") || !gp_span_next(&said, ' ', &name))
        return NULL;
    char *version = cli_copy(arena, gp_span_trim(said));
    version[strspn(version, "0123456789.")] = '\0'; /* drops a suffix such as "-0rc1" */
    return version;
}

static bool read_at(gp_span file, uint64_t offset, void *into, size_t size)
{
    if (offset > file.length || size > file.length - offset)
        return false;
    memcpy(into, file.start + offset, size);
    return true;
}

static bool read_section(gp_span file, uint64_t number, ElfW(Shdr) * section)
{
    ElfW(Ehdr) header;
    return read_at(file, 0, &header, sizeof(header)) && !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
           number < header.e_shnum &&
           read_at(file, header.e_shoff + number * sizeof(*section), section, sizeof(*section));
}

static bool find_version_symbol(gp_span file, ElfW(Sym) * symbol)
{
    static const char wanted[] = "plugin_version";
    ElfW(Shdr) symbols = {0}, names;
    for (uint64_t i = 0; symbols.sh_type != SHT_DYNSYM; i++)
        if (!read_section(file, i, &symbols))
            return false;
    if (!read_section(file, symbols.sh_link, &names))
        return false;
    for (uint64_t at = 0;
         at < symbols.sh_size && read_at(file, symbols.sh_offset + at, symbol, sizeof(*symbol));
         at += sizeof(*symbol)) {
        char name[sizeof(wanted)];
        if (read_at(file, names.sh_offset + symbol->st_name, name, sizeof(name)) &&
            !memcmp(name, wanted, sizeof(name)))
            return true;
    }
    return false;
}

const char *plugin_slurm_version(gp_span file, gp_arena *arena)
{
    ElfW(Sym) symbol;
    ElfW(Shdr) data;
    uint32_t number;
    if (!find_version_symbol(file, &symbol) || !read_section(file, symbol.st_shndx, &data) ||
        !read_at(file, data.sh_offset + symbol.st_value - data.sh_addr, &number, sizeof(number)))
        return NULL;
    return version_text(number, arena);
}
