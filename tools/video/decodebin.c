#include "tools/video/decodebin.h"

#include "tools/elements.h"

static GstBinClass *stock_class;

static void handle_message(GstBin *bin, GstMessage *message) {
  GstElementFactory *factory = message->type == GST_MESSAGE_ERROR && GST_IS_ELEMENT(message->src)
                                   ? gst_element_get_factory(GST_ELEMENT(message->src))
                                   : NULL;
  if (factory && gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER))
    gst_element_post_message(GST_ELEMENT(bin), message);
  else
    stock_class->handle_message(bin, message);
}

static void init_class(gpointer klass, gpointer unused) {
  stock_class = g_type_class_peek_parent(klass);
  GST_BIN_CLASS(klass)->handle_message = handle_message;
}

/* The stock type has no header, so an instance tells what to derive from. */
GstElement *decodebin_add(GstElement *pipeline) {
  GstElement *stock = add_element(pipeline, "decodebin");
  GTypeQuery parent;
  g_type_query(G_OBJECT_TYPE(stock), &parent);
  gst_bin_remove(GST_BIN(pipeline), stock);
  GType type = g_type_register_static_simple(parent.type, "CudaimgDecodeBin", parent.class_size,
                                             init_class, parent.instance_size, NULL, 0);
  GstElement *decodebin = g_object_new(type, NULL);
  gst_bin_add(GST_BIN(pipeline), decodebin);
  return decodebin;
}
