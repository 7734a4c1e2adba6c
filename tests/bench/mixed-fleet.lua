-- What a site would write in Lua for examples/mixed-fleet.json: rename old GPU types, hold a job
-- to its GPUs' share of CPUs and memory, and keep it off the node types where it would pass that.
-- It reads the common spellings only, works out no Try: lines, and lets every update pass.

local G = 1024

-- `as` is Slurm's name for the GPU, where that is not the model's.
local node_types = {
    {model = "rtx_2080_ti", as = "GeForceRTX2080Ti", hosts = "rtx2080a[1-2]",
     gpus = 8, cpus = 36 / 8, memory = 48 * G},
    {model = "rtx_2080_ti", as = "NVIDIAGeForceRTX2080Ti", hosts = "rtx2080b[1-2]",
     gpus = 8, cpus = 16, memory = 64 * G},
    {model = "rtx_3090", hosts = "rtx3090n1", gpus = 8, cpus = 16, memory = 64 * G},
    {model = "rtx_4090", hosts = "rtx4090n1", gpus = 8, cpus = 16, memory = 64 * G},
    {model = "titan_rtx", hosts = "titan1", gpus = 8, cpus = 16, memory = 64 * G},
    {model = "quadro_rtx_6000", hosts = "quadro1", gpus = 8, cpus = 8, memory = 64 * G},
    {model = "v100", hosts = "v100a[1-2]", gpus = 8, cpus = 6, memory = 96 * G},
    {model = "v100", hosts = "v100b1", gpus = 8, cpus = 5, memory = 64 * G},
    {model = "a100-pcie-40gb", hosts = "a100a1", gpus = 8, cpus = 6, memory = 96 * G},
    {model = "a100_80gb", hosts = "a100b1", gpus = 10, cpus = 4.8, memory = 96 * G},
}

local model_of = {
    nvidiageforcertx3090 = "rtx_3090", nvidiatitanrtx = "titan_rtx", quadrortx6000 = "quadro_rtx_6000",
    teslav100_sxm2_32gb = "v100", a100_pcie_40gb = "a100-pcie-40gb",
}
for _, node in ipairs(node_types) do
    model_of[node.model] = node.model
    model_of[(node.as or node.model):lower()] = node.model
end

local function given(value, unset)
    return value ~= unset and value or nil
end

-- The field that asks for GPUs, their type if it names one, and their number in that field.
local function gpu_request(job)
    for _, field in ipairs({"tres_per_job", "tres_per_node", "tres_per_task"}) do
        local rest = (job[field] or ""):match("gpu([^,]*)")
        if rest then
            local type = rest:match("^:([^:]*%a[^:]*)")
            return field, type, tonumber(rest:match(":(%d+)$")) or 1
        end
    end
end

local function per_gpu(list)
    return list and tonumber(list:match("gpu:(%d+)"))
end

local function size_of(job, field, count)
    local nodes = given(job.min_nodes, slurm.NO_VAL) or 1
    local tasks = given(job.num_tasks, slurm.NO_VAL)
        or nodes * (given(job.ntasks_per_node, slurm.NO_VAL16) or 1)
    local gpus = count * ({tres_per_job = 1, tres_per_node = nodes, tres_per_task = tasks})[field]
    local cpus = math.max(tasks * (given(job.cpus_per_task, slurm.NO_VAL16) or 1),
                          nodes * (given(job.pn_min_cpus, slurm.NO_VAL16) or 1),
                          gpus * (per_gpu(job.cpus_per_tres) or 0))
    local memory = math.max(nodes * (job.min_mem_per_node or 0), cpus * (job.min_mem_per_cpu or 0),
                            gpus * (per_gpu(job.mem_per_tres) or 0))
    return nodes, gpus, cpus, memory
end

local function refuse(uid, ...)
    local why = string.format(...)
    slurm.log_user("GPU policy: %s", why)
    slurm.log_info("refused a job of uid %d: %s", uid, why)
    return slurm.ERROR
end

function slurm_job_submit(job, partitions, uid)
    local field, type, count = gpu_request(job)
    if not field or count == 0 then
        return slurm.SUCCESS
    end
    local model = type and model_of[type:lower()]
    if type and not model then
        return refuse(uid, "there is no GPU model '%s'", type)
    end
    local nodes, gpus, cpus, memory = size_of(job, field, count)
    local whole_node = job.shared == 0 or job.min_mem_per_node == 0

    local fitting, excluded, names = {}, {}, {}
    for _, node in ipairs(node_types) do
        if not model or node.model == model then
            local has_all = gpus == nodes * node.gpus
            local within = not whole_node and cpus <= gpus * node.cpus and memory <= gpus * node.memory
            if has_all or within then
                fitting[#fitting + 1] = node
                names[node.as or node.model] = true
            else
                excluded[#excluded + 1] = node.hosts
            end
        end
    end
    if #fitting == 0 then
        return refuse(uid, "%d CPUs and %dM are too much for %d GPUs", cpus, memory, gpus)
    end

    -- A model with two names in Slurm is asked for by no name, on its own nodes.
    local name = next(names)
    if model and next(names, name) then
        name = nil
        for _, node in ipairs(node_types) do
            if node.model ~= model then
                excluded[#excluded + 1] = node.hosts
            end
        end
    end
    if type and name ~= type then
        job[field] = job[field]:gsub("gpu[^,]*", "gpu:" .. (name and name .. ":" or "") .. count, 1)
    end
    if #excluded > 0 then
        excluded[#excluded + 1] = job.exc_nodes
        job.exc_nodes = table.concat(excluded, ",")
    end
    return slurm.SUCCESS
end

function slurm_job_modify(change, job, partitions, uid)
    return slurm.SUCCESS
end
