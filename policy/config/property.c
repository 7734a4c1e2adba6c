/* The properties that a constraint may ask for. */
#include "hardware.h"

#include "policy/slurm/notation.h"

const char *gp_property_name(gp_property_kind kind)
{
    static const char *const names[] = {[GP_GPU_MEM] = "gpu_mem",
                                        [GP_GPU_CC] = "gpu_cc",
                                        [GP_GPU_DRIVER] = "gpu_driver",
                                        [GP_CUDA] = "cuda"};
    return names[kind];
}

bool gp_property_read(gp_span text, gp_property *property)
{
    for (gp_property_kind kind = GP_GPU_MEM; kind <= GP_CUDA; kind++) {
        gp_span term = text;
        if (!gp_span_skip(&term, gp_property_name(kind)) || !gp_span_skip(&term, ":"))
            continue;
        property->kind = kind;
        return kind == GP_GPU_MEM ? gp_read_size(term, &property->value)
                                  : gp_read_version(term, &property->value);
    }
    property->kind = GP_NO_PROPERTY;
    return true;
}

/* Both the GPU and its driver set a newest CUDA. */
static gp_version newest_cuda(const gp_node_gpus *node_gpus)
{
    gp_version model = node_gpus->model->max_cuda, driver = node_gpus->node->max_cuda;
    return !model.text || (driver.text && driver.number < model.number) ? driver : model;
}

static bool at_least(gp_version version, uint64_t number)
{
    return version.text && version.number >= number;
}

bool gp_property_holds(gp_property property, const gp_node_gpus *node_gpus)
{
    gp_version oldest = node_gpus->model->min_cuda, newest = newest_cuda(node_gpus);
    switch (property.kind) {
    case GP_GPU_MEM:
        return node_gpus->model->gpu_memory_mib &&
               node_gpus->model->gpu_memory_mib >= property.value;
    case GP_GPU_CC:
        return at_least(node_gpus->model->compute_capability, property.value);
    case GP_GPU_DRIVER:
        return at_least(node_gpus->node->driver, property.value);
    default:
        return oldest.number <= property.value &&
               (newest.text ? newest.number >= property.value : oldest.text != NULL);
    }
}

static const char *stated(gp_version version)
{
    return version.text ? version.text : "";
}

const char *gp_property_of(gp_property_kind kind, const gp_node_gpus *node_gpus, gp_arena *arena)
{
    gp_version oldest = node_gpus->model->min_cuda, newest = newest_cuda(node_gpus);
    const gp_model *model = node_gpus->model;
    gp_text text = gp_text_in(arena);
    if (kind == GP_GPU_CC)
        return stated(model->compute_capability);
    if (kind == GP_GPU_DRIVER)
        return stated(node_gpus->node->driver);
    if (kind == GP_GPU_MEM && model->gpu_memory_mib)
        gp_text_add_size(&text, model->gpu_memory_mib);
    if (text.length && model->most_gpu_memory_mib > model->gpu_memory_mib)
        gp_text_add(&text, " or more");
    if (kind == GP_CUDA && oldest.text)
        gp_text_printf(&text, "%s %s%s", oldest.text, newest.text ? "to " : "on", stated(newest));
    else if (kind == GP_CUDA && newest.text)
        gp_text_printf(&text, "up to %s", newest.text);
    return gp_text_string(&text);
}
