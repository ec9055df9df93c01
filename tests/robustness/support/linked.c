/* These programs link the elements in, so that the linker can reroute their calls. */
#include <gst/gst.h>

GST_PLUGIN_STATIC_DECLARE(cudaimgfilter);

void __real_gst_init(int *argc, char ***argv);

/* A scan that loaded the plugin's file too would register its types twice. */
void __wrap_gst_init(int *argc, char ***argv) {
  const char *registry = g_getenv("GST_REGISTRY");
  g_autofree char *own_registry = g_strconcat(registry, ".linked", NULL);
  if (own_registry)
    g_setenv("GST_REGISTRY", own_registry, TRUE);
  g_unsetenv("GST_PLUGIN_PATH");
  __real_gst_init(argc, argv);
  GST_PLUGIN_STATIC_REGISTER(cudaimgfilter);
}
